"""`ties` on a user's solver. Each sampled result here is wrong with probability below 1e-6."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

import ftpl

OPTIONS = {"round": 3, "draws": 2000, "confidence": 1 - 1e-6, "no_sticky": True}
LOSSES = np.array([[0, 1, 0, 1], [1, 0, 0, 0], [0, 0, 1, 1]], dtype=float)
DISCRETE = {"distribution": "discrete", "values": [0, 1, 2], "eta": 1}


def make_argmin(losses, choose_index):
    """The solver on the unit vectors that passes the mask of the tied experts to `choose_index`."""

    def solve(round, sigmas):
        scores = losses[: round - 1].sum(axis=0) - sigmas
        is_tied = scores == scores.min(axis=1, keepdims=True)
        return np.eye(losses.shape[1])[choose_index(is_tied)]

    return solve


def choose_first(is_tied):
    return is_tied.argmax(axis=1)


def choose_last(is_tied):
    return is_tied.shape[1] - 1 - is_tied[:, ::-1].argmax(axis=1)


def choose_second_expert(is_tied):
    return np.where(is_tied[:, 1], 1, choose_first(is_tied))


def make_random_choice(seed):
    generator = np.random.default_rng(seed)
    return lambda is_tied: (is_tied * generator.random(is_tied.shape)).argmax(axis=1)


def make_problem(choose_index, losses=LOSSES, **keywords):
    solver = make_argmin(losses, choose_index)
    return ftpl.Problem(oracle=solver, simplex=losses.shape[1], linear=losses, **keywords)


def contains(interval, value):
    return interval.lower <= value <= interval.upper


def list_tied_masks(round):
    noise = np.array(list(itertools.product(DISCRETE["values"], repeat=4)))
    scores = LOSSES[: round - 1].sum(axis=0) - noise
    return scores == scores.min(axis=1, keepdims=True)


@pytest.mark.parametrize("noise", [{"eta": 0.3}, DISCRETE])
@pytest.mark.parametrize(
    ("choose_index", "expected"),
    [
        (choose_first, ["first", "lex-max"]),
        (choose_last, ["last", "lex-min"]),
        (choose_second_expert, []),
    ],
)
def test_matching_rules_and_their_witnesses(choose_index, expected, noise):
    entry = ftpl.ties(make_problem(choose_index, **noise), **OPTIONS).solver[0]
    assert (entry.matching_rules, entry.repeatable) == (expected, True)
    assert entry.constructed.precision == "float32"
    for rule in {"first", "last", "lex-min", "lex-max"} - set(expected):
        witness = entry.witnesses[rule]
        sigma = np.array([witness.sigma])
        assert make_argmin(LOSSES, choose_index)(witness.round, sigma)[0].tolist() == witness.answer
        reference = choose_first if rule in ("first", "lex-max") else choose_last
        assert make_argmin(LOSSES, reference)(witness.round, sigma)[0].tolist() == witness.expected
        assert witness.answer != witness.expected


def test_agreement_and_stability_match_enumeration():
    entry = ftpl.ties(make_problem(choose_second_expert, **DISCRETE), **OPTIONS).solver[0]
    masks = np.concatenate([list_tied_masks(3), list_tied_masks(4)])
    masks = masks[masks.sum(axis=1) > 1]
    assert entry.agreement_at == "noise"
    for rule, choose_index in [("first", choose_first), ("last", choose_last)]:
        expected = np.mean(choose_index(masks) == choose_second_expert(masks))
        assert contains(entry.agreement[rule], expected)
        assert entry.agreement[rule].upper - entry.agreement[rule].lower < 0.35
    plays = [choose_second_expert(list_tied_masks(round)) for round in (3, 4)]
    stability = 2 * np.mean(plays[0] != plays[1])
    assert contains(entry, stability)
    assert entry.nearest.upper < stability < entry.farthest.lower


@pytest.mark.parametrize("noise", [{"eta": 0.3}, DISCRETE])
def test_random_tie_breaking_is_reported(noise):
    result = ftpl.ties(make_problem(make_random_choice(0), **noise), **OPTIONS)
    entry = result.solver[0]
    assert (entry.repeatable, entry.matching_rules) == (False, [])
    assert entry.witnesses.repeatable.answer != entry.witnesses.repeatable.second_answer
    assert "not repeatable" in repr(result)
    # Only the noise's own ties make the draws dependent.
    assert (entry.method == "bracket") == (noise is DISCRETE)


@pytest.mark.parametrize(
    ("condition", "prefers_last"),
    [("batch", lambda count: np.arange(count) % 3 == 0), ("alone", lambda count: count == 1)],
)
def test_dependence_on_the_batch_is_reported(condition, prefers_last):
    def choose_index(is_tied):
        return np.where(prefers_last(len(is_tied)), choose_last(is_tied), choose_first(is_tied))

    entry = ftpl.ties(make_problem(choose_index, eta=0.3), **OPTIONS).solver[0]
    assert (entry.repeatable, entry.witnesses.repeatable.condition) == (False, condition)


def test_intervals_of_a_solver_that_is_not_repeatable():
    before, after = (m / m.sum(axis=1, keepdims=True) for m in map(list_tied_masks, (3, 4)))
    expected = 2 * (1 - (before * after).sum(axis=1).mean())
    options = {"round": 3, "draws": 8000, "confidence": 1 - 1e-6}

    problem = make_problem(make_random_choice(1), **DISCRETE)
    bracket = ftpl.stability(problem, **options).stability[0]
    for rule, end in [("nearest", bracket.lower), ("farthest", bracket.upper)]:
        exact = ftpl.Problem(simplex=4, linear=LOSSES, ties=rule, **DISCRETE)
        assert end == pytest.approx(ftpl.stability(exact, round=3).stability[0].estimate, abs=0.15)
    assert bracket.method == "bracket" and contains(bracket, expected)
    for command in (ftpl.regret, ftpl.distribution):
        with pytest.raises(ValueError, match="not repeatable"):
            command(problem)
    (claim,) = ftpl.check(problem, claim="E[move^2] <= 1", **options).claims
    assert "independent draws" in claim.reason

    declared = make_problem(make_random_choice(1), randomized=True, **DISCRETE)
    sampled = ftpl.stability(declared, **options).stability[0]
    assert sampled.method == "plain" and contains(sampled, expected)


def test_losses_without_exact_ties_use_round_one():
    losses = np.random.default_rng(0).random((3, 4)) / 3
    entry = ftpl.ties(make_problem(choose_first, losses, eta=0.3), **OPTIONS).solver[0]
    assert entry.constructed.rounds == [1] and "round 1" in entry.notes[0]
    assert entry.matching_rules == ["first", "lex-max"]


def test_no_rule_matches_without_a_tie():
    def solve(round, sigmas):
        return np.clip(sigmas / (round - 1), 0, 1) if round > 1 else sigmas * np.nan

    problem = ftpl.Problem(oracle=solve, lower=0, upper=1, eta=1)
    entry = ftpl.ties(problem, **OPTIONS).solver[0]
    assert (entry.matching_rules, entry.agreement.first.estimate) == ([], None)
    assert "No tie" in entry.notes[-1]


@pytest.mark.parametrize(
    "losses", [{"linear": LOSSES}, {"loss": lambda round, points: points @ LOSSES[round - 1]}]
)
def test_ties_with_only_a_box(losses):
    solver = make_argmin(LOSSES, choose_first)
    problem = ftpl.Problem(oracle=solver, dimension=4, lower=0, upper=1, eta=0.3, **losses)
    entry = ftpl.ties(problem, **OPTIONS).solver[0]
    assert (entry.matching_rules, entry.constructed.rounds) == (["lex-max"], [3, 4])
    witness = entry.witnesses["lex-min"]
    costs = [
        sum(map(Fraction, column)) - Fraction(sigma)
        for column, sigma in zip(LOSSES[: witness.round - 1].T, witness.sigma, strict=True)
    ]
    assert costs[np.argmax(witness.answer)] == costs[np.argmax(witness.expected)] == min(costs)


def test_ties_on_a_structure_that_cannot_be_listed():
    losses = np.random.default_rng(0).integers(0, 4, (3, 100)) / 4

    def solve(round, sigmas):
        ranks = np.argsort(losses[: round - 1].sum(axis=0) - sigmas, kind="stable").argsort()
        return ranks < 10

    problem = ftpl.Problem(oracle=solve, simplex=100, choose=10, linear=losses, eta=0.1)
    entry = ftpl.ties(problem, **OPTIONS | {"draws": 100}).solver[0]
    assert entry.matching_rules == ["first", "lex-max"] and entry.constructed.count > 50


@pytest.mark.parametrize(("is_consistent", "verdict"), [(True, "unrefuted"), (False, "violated")])
def test_monotonicity_at_ties_depends_on_the_solver(is_consistent, verdict):
    # With the shift G = 1, sigma = 1 ties in round 2, and sigma + 1 in round 3.
    def solve(round, sigmas):
        return sigmas >= round - 1 if is_consistent or round == 2 else sigmas > round - 1

    problem = ftpl.Problem(oracle=solve, points=[0, 1], losses=[[0, 1]] * 2, eta=0.5)
    result = ftpl.ties(problem, **OPTIONS | {"round": 2, "shift": "G"})
    assert next(c.verdict for c in result.claims if c.name == "monotonicity-1d") == verdict
    assert result.solver[0].monotone == is_consistent
    if not is_consistent:
        witness = result.solver[0].witnesses.monotone
        assert (witness.sigma, witness.second_sigma) == ([1], [2])


def test_report(tmp_path):
    result = ftpl.ties(make_problem(choose_last, **DISCRETE), out=tmp_path / "out", **OPTIONS)
    assert "Not first" in (tmp_path / "out/report.html").read_text()
    assert "agreement" in (tmp_path / "out/solver.csv").read_text()
    assert result.to_frame()["agreement.last.estimate"].tolist() == [1]


@pytest.mark.parametrize(
    ("rule", "name"),
    [
        (max, "last"),
        (lambda tied: tied[-1], "last"),
        (lambda tied, context: tied[context.points[:, 3].argmax()], "-w4"),
        (
            lambda tied, context: context.previous if context.previous in tied else tied[0],
            "sticky",
        ),
    ],
)
def test_a_callable_tie_rule_equals_the_named_one(rule, name):
    keywords = {"simplex": 4, "linear": LOSSES, **DISCRETE}
    options = {"round": 3, "draws": 500, "method": "plain"}
    expected, *estimates = (
        ftpl.stability(ftpl.Problem(ties=own, **keywords), ties=option, **options)
        .stability[0]
        .estimate
        for own, option in [(name, None), (rule, None), (None, rule)]
    )
    assert estimates == pytest.approx([expected] * 2, rel=1e-12)


@pytest.mark.parametrize(
    ("keywords", "options", "message"),
    [
        ({"ties": lambda tied: -1}, {}, "returned -1"),
        ({"eta": lambda t: 1}, {}, "noise.eta: got a callable"),
        ({"linear": lambda t: 1}, {}, "losses.linear: got a callable"),
        ({"loss": lambda t, points: 1}, {}, "with oracle= only"),
        ({}, {"eta": lambda t: 1}, "eta: got a callable"),
        ({"ties": max}, {"checkpoint": "unused"}, "could change unnoticed"),
    ],
)
def test_misplaced_callables(keywords, options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=message):
        problem = ftpl.Problem(**{"simplex": 4, "linear": LOSSES} | DISCRETE | keywords)
        ftpl.stability(problem, **options)

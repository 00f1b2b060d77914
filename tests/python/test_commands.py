import math
import pickle
import re
from fractions import Fraction
from importlib.metadata import version
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import ftpl

POINTS = np.array([[0, 0], [0, 1], [1, 0], [1, 1], [2, 1]])
LOSSES = np.array([[0, 1, 2, 1, 3], [3, 0, 1, 2, 0], [1, 1, 0, 2, 2]])


def get_findings(result):
    document = result.to_dict() if isinstance(result, ftpl.Result) else result
    return {key: value for key, value in document.items() if key != "run"}


def test_stability_matches_the_closed_form(two_points):
    result = ftpl.stability(two_points)
    assert result.stability[0].estimate == pytest.approx(1 - math.exp(-0.5), rel=1e-9)
    assert result.problem.d == result["problem"]["d"] == 1
    assert ftpl.__version__ == version("ftpl") == result.run.version


def test_every_command_is_a_function():
    for command in ftpl._core.commands():
        assert "threads: " in getattr(ftpl, command.name).__doc__


@pytest.mark.parametrize(
    ("command", "case", "words", "options"),
    [
        (
            "stability",
            "holed-2d",
            "--round 1 --eta 0.1,1/t --method plain --draws 1e3 --seed 18446744073709551615",
            dict(round=[1], eta=(0.1, "1/t"), method="plain", draws=1e3, seed=2**64 - 1),
        ),
        (
            "check",
            "rugged-1d",
            "--round 1:2 --claim sharp-1d --claim stability<=max(eta,G) --strict",
            dict(round=range(1, 3), claim=["sharp-1d", "stability<=max(eta,G)"], strict=True),
        ),
        ("ties", "discrete-ties", "--round 1", dict(round=np.int8(1), seed=None)),
        ("regret", "rugged-1d", "--fresh-noise --draws 50", dict(fresh_noise=True, draws=50)),
    ],
)
def test_agrees_with_the_program(program, root, command, case, words, options):
    path = root / "tests/cases" / f"{case}.toml"
    expected = get_findings(program(command, path, *words.split()))
    assert get_findings(getattr(ftpl, command)(ftpl.load(path), **options)) == expected
    assert get_findings(ftpl.run(command, path, **options)) == expected


def test_games_from_arrays_and_formulas():
    grid = {"dimension": 1, "lower": 0, "upper": 1, "size": 5}
    x = np.linspace(0, 1, 5)
    for game in (
        ftpl.Game(grid, grid, "(x1 - y1)^2", rounds=400, eta=0.05),
        ftpl.Game(x, x, np.subtract.outer(x, x) ** 2, rounds=400, eta=0.05),
    ):
        result = ftpl.game(game, draws=8)
        assert result.game.value.lower <= 1 / 4 <= result.game.value.upper < 0.4
        assert len(result.to_frame()) == 1


def test_a_hunt_keeps_the_domain_and_its_witness_replays(tmp_path):
    claim, witness = "stability <= eta * G * D / 10", tmp_path / "witness.toml"
    found = ftpl.hunt(ftpl.Problem(points=np.array([0, 0.5, 2])), claim=claim, witness=witness)
    assert found.hunt.verdict == "violated" and len(found.to_frame()) == 1
    replay = ftpl.check(ftpl.load(witness), claim=claim)
    assert (replay.exit_status, replay.problem.D) == (1, 2)


def test_a_checkpoint_detects_changed_arrays(tmp_path):
    options = dict(method="plain", draws=1000, checkpoint=tmp_path / "progress")
    first, again = (ftpl.stability(ftpl.Problem(POINTS, LOSSES, 1), **options) for _ in range(2))
    assert get_findings(first) == get_findings(again) and again.run.checkpoint.reused_entries == 3
    with pytest.raises(ValueError, match="other contents"):
        ftpl.stability(ftpl.Problem(POINTS, LOSSES * 2, 1), **options)


def make_unaligned(array):
    data = b"\0" + array.astype(float).tobytes()
    return np.frombuffer(data, float, offset=1).reshape(array.shape)


@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        make_unaligned,
        pd.DataFrame,
        lambda a: pd.DataFrame(a).convert_dtypes(),
        lambda a: np.repeat(a[::-1], 2, axis=1)[::-1, ::2],
        lambda a: [[Fraction(int(x)) for x in row] for row in a],
        *(
            lambda a, kind=kind: a.astype(kind)
            for kind in ["i1", "u2", ">i4", "u8", "f2", "f4", ">f8", np.longdouble]
        ),
    ],
)
def test_oracle_on_any_layout_and_type(convert):
    sigmas = np.random.default_rng(0).integers(0, 5, (200, 2))
    problem = ftpl.Problem(convert(POINTS), convert(LOSSES), 1)
    rows = ftpl.oracle(problem, convert(sigmas), round=3).oracle.rows
    scores = LOSSES[:2].sum(axis=0) - sigmas @ POINTS.T
    assert [row.minimizers for row in rows] == [list(np.flatnonzero(s == s.min())) for s in scores]


def test_a_problem_copies_its_input_data(tmp_path, monkeypatch):
    losses = LOSSES.astype(float)
    np.save(tmp_path / "losses.npy", losses)
    (tmp_path / "p.toml").write_text(
        f"domain.points = {POINTS.tolist()}\nlosses.table = 'losses.npy'\nnoise.eta = 1"
    )
    monkeypatch.chdir(tmp_path)
    problems = ftpl.Problem(POINTS, losses, 1), ftpl.load("p.toml")
    expected = get_findings(ftpl.stability("p.toml"))
    losses[:] = 0
    np.save("losses.npy", losses)
    monkeypatch.chdir("/")
    assert [get_findings(ftpl.stability(problem)) for problem in problems] == [expected] * 2


def test_a_frame_may_have_numbered_columns_and_any_labels():
    data = pd.DataFrame([["total", 2], ["mean", 0]])
    problem = ftpl.Problem([0, 1], "_1 * w1", 1, data=data)
    assert ftpl.stability(problem, round=1).stability[0].estimate == pytest.approx(-math.expm1(-2))


@pytest.mark.parametrize("table", [dict, pd.DataFrame])
def test_formula_with_data_and_a_sweep_of_sizes(table):
    x = np.float32([0.1, -0.7, 1 / 3])
    data = table({"x": x, "who": ["a,b", 'c"', "d"]})
    problem = ftpl.Problem(losses="x * w1", data=data, lower=[0], upper=1, size=3, eta=1)
    entries = ftpl.stability(problem, size=[2, 5], round=1).stability
    assert [entry.size for entry in entries] == [2, 5]
    assert [e.estimate for e in entries] == pytest.approx([-math.expm1(-float(x[0]))] * 2, rel=1e-9)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (dict(losses=[[0, np.nan]]), "round 1, point 1"),
        (dict(losses=[np.ma.array([0, 1], mask=[0, 1])]), "masked"),
        (dict(losses=np.array([[0, np.complex128(1j)]], object)), "complex"),
        (dict(losses="x * w1", data={"x": [1, None, 2], "y": [1, None, 2]}), "line 3"),
        (dict(losses="x * w1", data={"x": ["x", "1", "2"]}), "line 2"),
        (dict(losses="x * w1", data={"x": np.eye(2)}), "one column"),
        (dict(losses="x * w1", data=pd.DataFrame(np.eye(2), columns=["x", "x"])), "one column"),
        (dict(losses="x * w1", data=pd.Series([1, 2])), "data frame"),
        (dict(distribution="discrete", values={2, 1}, weights=[1, 3]), "no order"),
        (dict(title="a\0b"), "null character"),
        (dict(title="\udc80"), "surrogates"),
        (dict(losses=[[0, 1, 2]]), "losses.table: expected a row per round"),
        (dict(losses=[[0, 1j]]), "complex"),
        (dict(losses=[[0, 1], [2]]), "rectangular"),
        (dict(losses=np.ma.masked_equal([[0, 1]], 1)), "masked"),
        (dict(losses=np.zeros((1, 2, 2))), "3 axes"),
        (dict(losses=np.zeros((0, 2))), "empty"),
        (dict(points=["0", "1"]), "real numbers"),
        (dict(points=[1, 1]), "domain.points"),
        (dict(eta=-1), "noise.eta"),
        (dict(eta=True), "noise.eta"),
        (dict(eta=10**400), "noise.eta"),
        (dict(distribution="gausian"), "gaussian"),
        (dict(ties="frist"), "first"),
        (dict(G=1), "oracle="),
    ],
)
def test_invalid_problems_raise_value_error(change, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        ftpl.Problem(**{"points": [0, 1], "losses": [[0, 1]], "eta": 1} | change)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (dict(rel_eror=0.1), r"rel_eror \(did you mean 'rel_error'\?\); help\(ftpl.check\) lists"),
        (dict(rel_error=-1), "^rel_error: got -1"),
        (dict(draws=9, max_draws=5), "^draws: got 9; expected at most max_draws, 5"),
        (dict(claim="theorem1"), "^claim: 'theorem1' is judged by ftpl.regret$"),
        (dict(measure="a --seed"), "^measure: got 'a --seed'"),
        (dict(round=2), "round"),
        (dict(round=[]), "round"),
        (dict(round=True), "round"),
        (dict(seed=-1), "seed"),
        (dict(draws=1.5), "draws"),
        (dict(confidence=math.nan), "confidence"),
        (dict(strict="no"), "strict"),
    ],
)
def test_invalid_options_raise_value_error(two_points, options, message):
    with pytest.raises(ValueError, match=message):
        ftpl.check(two_points, **options)


def test_a_choice_is_spelled_as_a_keyword(two_points):
    with pytest.raises(ValueError, match=r"^fresh_noise has no meaning for learner='ftl';"):
        ftpl.regret(two_points, learner="ftl", fresh_noise=True)


def test_missing_file(tmp_path):
    with pytest.raises(ValueError, match="absent"):
        ftpl.load(tmp_path / "absent.toml")


def test_frames(two_points):
    result = ftpl.check(two_points, eta=[0.5, 1])
    frame = result.to_frame("stability")
    assert list(frame.estimate) == pytest.approx(1 - np.exp(-frame.eta), rel=1e-9)
    claims = result.to_frame()
    assert list(claims.query("name == 'lemma3-1d'").bound) == [1, 2]
    assert "left.upper" in claims and "left" not in claims
    assert "lemma3" in set(ftpl.claims().to_frame().name)
    with pytest.raises(ValueError, match="stability"):
        result.to_frame("stabilty")


def test_a_violation_sets_the_exit_status_without_raising(two_points):
    result = ftpl.check(two_points, claim="stability <= eta / 2")
    assert (result.claims[0].verdict, result.exit_status) == ("violated", 1)
    assert result.claims[0].values.eta == 0.5


def test_html_display_escapes_user_text():
    result = ftpl.stability(ftpl.Problem([0, 1], [[0, 1]], 0.5, title="<script>é</script>"))
    page = result._repr_html_()
    assert "&lt;script&gt;é" in page and "<script>" not in page
    assert "0.3934" in page and "0.3934" in repr(result)


def test_figures_in_a_notebook_and_on_disk(two_points, tmp_path):
    result = ftpl.check(two_points, eta=[0.01, 0.1, 1])
    assert result._repr_html_().count("<img") == len(result.figures) > 0
    ftpl.report(result, out=tmp_path / "out")
    for figure in result.figures:
        assert ElementTree.fromstring(figure.svg).tag.endswith("svg")
        assert list(tmp_path.rglob(f"{figure.name}.pdf"))


def test_pickling(two_points):
    result = ftpl.check(two_points)
    assert get_findings(ftpl.check(pickle.loads(pickle.dumps(two_points)))) == get_findings(result)
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()
    assert pickle.loads(pickle.dumps(result.claims)) == result.claims

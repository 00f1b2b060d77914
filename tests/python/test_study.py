"""Tests the parts of analysis/study that compute or check a finding, without the full study."""

import itertools
import sys
import sysconfig
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

sys.path.insert(0, str(Path(__file__).parents[2] / "analysis/study"))

import cells
import families
import findings
import queries
from program import StudyError, StudyRunner


@pytest.fixture
def runner(tmp_path):
    return StudyRunner(Path(sysconfig.get_path("scripts"), "ftpl"), tmp_path)


def check_family_member(runner, family, d):
    path = runner.results_directory / "problem.toml"
    path.write_text(families.FAMILIES[family](d))
    return runner.run_command(
        f"check {path} --round {families.ROUND} --claim sharp --rel-error 0.05"
    )


@pytest.mark.parametrize("d", [1, 7, 1000])
def test_diagonal_closed_form_matches_scipy(d):
    upper, lower = stats.gamma(d).cdf([d, 0.999 * d])
    assert families.compute_diagonal_stability(d) == pytest.approx(d * (upper - lower), rel=1e-8)


def test_diagonal_problem_has_the_closed_form_stability(runner):
    """The false-alarm rate is 1e-4."""
    interval = queries.get_growth_value(check_family_member(runner, "diagonal", 7), "stability")
    assert interval["lower"] <= families.compute_diagonal_stability(7) <= interval["upper"]
    assert interval["upper"] < 1.2 * interval["lower"]


def test_exponent_interval_is_the_range_of_least_squares_slopes():
    dimensions = [30, 100, 300, 1000]
    intervals = [dict(estimate=d**1.5, lower=0.9 * d**1.5, upper=d**1.52) for d in dimensions]
    slopes = [
        np.polyfit(np.log(dimensions), np.log(values), 1)[0]
        for values in itertools.product(*((entry["lower"], entry["upper"]) for entry in intervals))
    ]
    assert families.fit_exponent(dimensions, intervals) == pytest.approx(
        dict(estimate=1.5, lower=min(slopes), upper=max(slopes))
    )


def test_intervals_are_rounded_outward():
    interval = dict(estimate=1001.0, lower=999.9, upper=1001.1)
    assert cells.format_interval(interval) == "1000 [999, 1010]"
    assert cells.format_bracket(dict(lower=0.0, upper=3.151)) == "[0, 3.16]"


def test_contradicted_or_missing_quotation_is_reported():
    template = "Stability is\nlinear. Regret is small."
    checked = [("Stability is linear", True), ("Regret is small", False), ("G is 1", True)]
    assert findings.list_unsupported_findings(checked, template) == [
        'the results contradict "Regret is small"',
        'page.md does not contain the checked finding "G is 1"',
    ]


def test_unexpected_verdicts_are_reported():
    verdicts = {"a": "holds", "b": "violated", "c": "skipped"}
    verdicts |= {"printed-a": "unrefuted", "printed-b": "violated"}
    claims = [dict(name=name, verdict=verdict) for name, verdict in verdicts.items()]
    results = SimpleNamespace(catalogue=claims, runs=[SimpleNamespace(result=dict(claims=claims))])
    assert findings.list_unexpected_verdicts(results) == [
        "claim b was violated",
        "claim c was never judged",
        "claim printed-a was not violated",
    ]


def test_saved_result_is_reused_only_on_request_and_for_the_same_problem(runner):
    first = check_family_member(runner, "separable", 1)
    runner.program = Path("false")  # Exits with status 1 and prints no result.
    with pytest.raises(StudyError, match="status 1"):
        check_family_member(runner, "separable", 1)
    runner.reuse_results = True
    assert check_family_member(runner, "separable", 1).result == first.result
    with pytest.raises(StudyError, match="status 1"):
        check_family_member(runner, "separable", 2)

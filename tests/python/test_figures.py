"""Figures in matplotlib, and the data frames of figures and sections."""

import math
import pickle
from pathlib import Path
from xml.etree import ElementTree

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest

import ftpl

ROOT = Path(__file__).parents[2]
mpl.use("agg")


@pytest.fixture(scope="module")
def results():
    """Together they have every figure."""
    analysis, cases = ROOT / "analysis", ROOT / "tests/cases"
    sweep = dict(size=[3, 5], round=[2, 9], eta=[0.1, 1], leaders=True)
    return [
        ftpl.check(analysis / "relu.toml", claim=["lemma3", "monotonicity"], draws=64, **sweep),
        ftpl.distribution(cases / "gumbel-simplex.toml"),
        ftpl.ties(analysis / "ties-discrete.toml", round=2),
        ftpl.regret(analysis / "regret-experts.toml", horizon=[20, 40], draws=64),
        ftpl.stability(cases / "binary-cube.toml", dimension=[2, 30], round=1, draws=64),
        ftpl.regret(cases / "binary-cube.toml", dimension=[2, 30], draws=64),
        ftpl.game(analysis / "game-pennies.toml", horizon=50, draws=64),
        ftpl.hunt(claim="stability <= eta*G*D", dimension=[1, 2], budget=0.01),
        ftpl.oracle(cases / "two-points.toml", [[0.5], [2]], round=2),
        ftpl.claims(),
    ]


def is_nested(cell):
    return isinstance(cell, dict) or (isinstance(cell, list) and any(map(is_nested, cell)))


def list_svg_texts(figure):
    elements = ElementTree.fromstring(figure.svg).iter("{http://www.w3.org/2000/svg}text")
    return ["".join(element.itertext()) for element in elements]


def test_every_figure_has_tidy_data_and_is_drawn_on_the_given_axes(results):
    figures = {figure.name: figure for result in results for figure in result.figures}
    assert len(figures) == 16
    for figure in figures.values():
        assert len(figure.data) > 0
        assert figure.data.map(lambda cell: cell is None or np.isscalar(cell)).all(axis=None)
        axes = mpl.figure.Figure().add_subplot()
        assert figure.plot(axes) is axes
        assert axes.has_data() and axes.get_xlabel()
        axes.figure.draw_without_rendering()
    assert plt.get_fignums() == []


def test_the_curves_and_the_data_have_the_closed_form_values(two_points):
    figure = ftpl.check(two_points, eta="0.01:1:3").get_figure("stability-eta")
    etas = np.array([0.01, 0.1, 1])
    expected = {
        "stability": -np.expm1(-etas),
        "Lemma 3 (d = 1)": 2 * etas,
        "trivial bound": [1] * 3,
    }
    axes = figure.plot()
    lines = {line.get_label(): line for line in axes.lines}
    for label, values in expected.items():
        rows = figure.data[figure.data.series == label]
        assert rows[["eta", "estimate"]].to_numpy() == pytest.approx(np.c_[etas, values])
        assert lines[label].get_xydata() == pytest.approx(np.c_[etas, values])
    assert set(expected) <= {text.get_text() for text in axes.get_legend().get_texts()}
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")
    plt.close(axes.figure)


@pytest.mark.parametrize(
    ("measure", "expected"),
    [("l1", 4), ("l2", 2), ("linf", 1), ("loss", 7 + 5 - 1 - 2), ("switch", 1)],
)
def test_the_trivial_bound_is_the_greatest_value_of_the_measure(measure, expected):
    problem = ftpl.Problem(simplex=5, choose=2, linear=[[1, 2, 3, 5, 7]])
    result = ftpl.stability(problem, eta=[0.1, 1], measure=measure, draws=64)
    bounds = result.get_figure("stability-eta").data.query("series == 'trivial bound'")
    assert list(bounds.estimate) == pytest.approx([expected] * 2)


def test_the_trivial_bound_on_many_points_of_a_plane_is_their_diameter_not_their_box():
    diamond = [[x, y] for x in range(-60, 61) for y in range(-60, 61) if abs(x) + abs(y) <= 60]
    result = ftpl.stability(ftpl.Problem(points=diamond, linear=[[1, 2]], eta=1))
    assert result.stability[0].trivial_bound.total == pytest.approx(120)


@pytest.mark.parametrize("column_count", [1, 2])
def test_a_second_figure_keeps_the_first_within_shared_limits(two_points, column_count):
    axes = mpl.figure.Figure().subplots(1, column_count, sharex=True, sharey=True, squeeze=False)[0]
    for index, eta in [(0, "1e-4:1e-2:3"), (-1, "0.1:10:3")]:
        ftpl.stability(two_points, eta=eta).get_figure("stability-eta").plot(axes[index])
    assert axes[0].viewLim.contains(1e-4, -math.expm1(-1e-4))
    assert axes[0].viewLim.contains(10, -math.expm1(-10))
    assert (axes[0].get_xscale(), axes[0].get_yscale()) == ("log", "log")


@pytest.mark.parametrize(("value", "expected_scale"), [(1e-6, "log"), (-1, "linear")])
def test_a_figure_keeps_an_existing_curve_within_the_limits(two_points, value, expected_scale):
    axes = mpl.figure.Figure().add_subplot()
    axes.plot([1e-5, 100], [value, 50])
    ftpl.stability(two_points, eta="0.01:1:3").get_figure("stability-eta").plot(axes)
    assert axes.viewLim.contains(1e-5, value) and axes.viewLim.contains(100, 50)
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", expected_scale)


def test_a_users_text_stays_text():
    names = ["_first", r"$\frac{$ 5$", r"a_{1}^{2} \$ <&>", "stability"]
    claims = {name: f"stability <= {k + 2} * eta" for k, name in enumerate(names)}
    problem = ftpl.Problem([0, 1], [[0, 1]], claims=claims)
    figure = ftpl.check(problem, eta=[0.1, 1], claim=names).get_figure("stability-eta")
    with mpl.rc_context({"text.usetex": True}):
        assert set(names) <= set(list_svg_texts(figure))
    axes = figure.plot(mpl.figure.Figure().add_subplot())
    assert [text.get_text() for text in axes.get_legend().get_texts()][1:-1] == names
    # A user who moves the legend rebuilds it from the labels.
    assert len(axes.legend(loc="lower right").get_texts()) == len(names) + 2
    axes.figure.draw_without_rendering()


def test_figures_are_shown_and_saved_without_gnuplot(two_points, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = ftpl.stability(two_points, eta=[0.1, 1], out=tmp_path / "out")
    assert result._repr_html_().count("<img") == len(result.figures) > 0
    assert (tmp_path / "out/report.html").read_text().count("<img") == len(result.figures)
    figure = pickle.loads(pickle.dumps(result.get_figure("stability-eta")))
    assert (tmp_path / "out/stability-eta.svg").read_text() == figure.svg
    assert (tmp_path / "out/stability-eta.pdf").read_bytes().startswith(b"%PDF")
    figure.save(tmp_path / "figure.png")
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(ValueError, match="stability-eta"):
        result.get_figure("regret")


def test_every_frame_is_tidy(results):
    for result in results:
        sections = [
            key for key, value in result.to_dict().items() if isinstance(value, list | dict)
        ]
        for section in [None, *sections, *result._core.list_table_names()]:
            assert not result.to_frame(section).map(is_nested).any(axis=None), section


def test_a_nested_list_is_a_frame_of_its_own(results):
    result = results[0]
    frame = result.to_frame("stability-coordinates")
    assert frame[["size", "round", "eta", "coordinate", "upper"]].to_numpy().tolist() == [
        [entry.size, entry.round, entry.eta, k + 1, interval.upper]
        for entry in result.stability
        for k, interval in enumerate(entry.coordinates)
    ]


def test_an_infinite_value_is_a_float_and_a_name_stays_text():
    # With uniform noise, point 1 can lead round 1 and cannot lead round 2.
    problem = ftpl.Problem(
        [0, 1], [[0, 5]], 1, distribution="uniform", claims={"inf": "stability <= 1"}
    )
    upper = ftpl.distribution(problem).to_frame()["max_log_ratio.upper"]
    assert upper.dtype == float and list(upper) == [math.inf]
    assert list(ftpl.check(problem, claim="inf").to_frame().name) == ["inf"]

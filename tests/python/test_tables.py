"""Tables as pandas and NumPy save them, their layout keys, and what results record of them."""

import math
import re

import numpy as np
import numpy.lib.recfunctions
import pandas as pd
import pytest

import ftpl

VALUES = np.array([[0.25, -1.5], [2.0, 0.5], [0.75, 3.0]])
FRAME = pd.DataFrame(VALUES, columns=["a", "b"])
DATES = pd.date_range("2024-01-01", periods=3, name="Date")
TWO_LEVELS = pd.MultiIndex.from_product([["Close"], ["A", "B"]], names=["Price", "Ticker"])


def get_findings(result):
    return {key: value for key, value in result.to_dict().items() if key != "run"}


@pytest.mark.parametrize(
    "write",
    [
        FRAME.to_csv,
        pd.DataFrame(VALUES).to_csv,
        FRAME.reset_index().to_csv,
        pd.DataFrame(VALUES, DATES, TWO_LEVELS).to_csv,
        lambda path: FRAME.set_index(DATES).to_csv(path, sep=";", decimal=","),
        lambda path: FRAME.to_csv(path, sep=" "),
        lambda path: FRAME.to_csv(path, index=False, encoding="utf-8-sig", quoting=1),
        lambda path: np.savetxt(path, VALUES, header="a b", comments="% "),
    ],
)
def test_a_saved_table_gives_the_result_of_its_array(write, tmp_path):
    write(tmp_path / "t.csv")
    from_file, from_array = (
        get_findings(ftpl.stability(ftpl.Problem(experts=table, eta=1), round="all"))
        for table in (tmp_path / "t.csv", VALUES)
    )
    assert from_file == from_array


def test_every_role_takes_a_layout_and_every_command_records_it(tmp_path):
    path = tmp_path / "t.csv"
    FRAME.set_index(pd.Index([2001, 2002, 2003], name="year")).to_csv(path)
    layout = {"file": path, "header": True, "columns": ["b", 2]}
    with pytest.raises(ValueError, match=r'"year" is in order.*columns'):
        ftpl.Problem(experts=path, eta=1)
    line = ftpl.Problem([[0, 0], [1, 0]], [[0, 1]], 1)
    experts = ftpl.Problem(experts=layout, eta=1)
    points = ftpl.Problem(layout, "w1", 1, rounds=1)
    for key, result in [
        ("losses.experts", ftpl.stability(experts)),
        ("losses.experts", ftpl.regret(experts, draws=100)),
        ("losses.table", ftpl.check(ftpl.Problem([0, 1], layout, 1))),
        ("losses.linear", ftpl.ties(ftpl.Problem(simplex=2, linear=layout, eta=1), draws=100)),
        ("losses.data", ftpl.stability(ftpl.Problem([0, 1], "a * w1 + b", 1, data=layout))),
        ("domain.points", ftpl.oracle(points, [[0, 0]])),
        ("domain.points", ftpl.hunt(points, claim="lemma3", budget=0.01, witness=tmp_path / "w")),
        ("sigma", ftpl.oracle(line, layout)),
        ("game.table", ftpl.game(ftpl.Game([0, 1, 2], [0, 1], layout, rounds=5))),
        ("x.points", ftpl.game(ftpl.Game(layout, [0, 1], "x1 * y1", rounds=5))),
    ]:
        (entry,) = [table for table in result.run.tables if table.key == key]
        assert (entry.file, entry.rows, entry.columns) == (str(path), 3, 2)
        assert [(used.column, used.name) for used in entry.used_columns] == [(3, "b"), (2, "a")]
        assert [skipped.name for skipped in entry.skipped_columns] == ["year"]
        assert f'{key}: read 3 x 2; skipped column 1 "year".' in str(result)
    # Point 1 leads where sigma_1, from column b, is positive.
    assert [row.index for row in ftpl.oracle(line, layout).oracle.rows] == [0, 1, 1]


def test_a_frame_of_points_is_ordered_by_its_names():
    problem = ftpl.Problem(pd.DataFrame({"w2": [0, 5], "w1": [0, 1]}), "w1", 1, rounds=1)
    assert ftpl.oracle(problem, [[1, 1]]).oracle.rows[0].point == [1, 5]


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("t.npz", lambda path: np.savez_compressed(path, losses=[[0, 1]])),
        ("t.npy", lambda path: np.save(path, np.rec.fromrecords([("x", 0, 1.0)], names="n,a,b"))),
    ],
)
def test_the_conversion_in_a_message_works(name, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(name)
    with pytest.raises(ValueError, match=r"\.npz archive|record array") as error_info:
        ftpl.Problem([0, 1], tmp_path / name, 1)
    (conversion,) = re.findall(r"numpy\.save\(.*\)", str(error_info.value))
    exec(conversion, {"numpy": numpy, "NAME": "losses", "FIELDS": ["a", "b"]})
    result = ftpl.stability(ftpl.Problem([0, 1], tmp_path / "table.npy", 1))
    assert result.stability[0].estimate == pytest.approx(-math.expm1(-1))

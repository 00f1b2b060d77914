"""LaTeX tables from Python. The rounding and the escaping are tested in tests/results."""

import re
import shutil
import string
import subprocess

import pytest

import ftpl


def test_to_latex_equals_the_file_beside_each_csv(two_points, tmp_path):
    result = ftpl.check(two_points, eta=[0.1, 1], out=tmp_path)
    names = {path.stem for path in tmp_path.glob("*.csv")}
    assert names == {path.stem for path in tmp_path.glob("*.tex")} >= {"stability", "claims"}
    for name in names:
        assert result.to_latex(name) == (tmp_path / f"{name}.tex").read_text()
    assert result.to_latex() == result.to_latex("claims")
    with pytest.raises(ValueError, match="expected one of stability, "):
        result.to_latex("regret")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex and booktabs")
@pytest.mark.parametrize("font_size", [10, 12])
def test_tables_compile_and_fit_the_page(font_size, root, tmp_path):
    latin = "".join(map(chr, range(0xA0, 0x180)))
    names = [string.punctuation, "[1]", " *", "W" * 90, latin, "η ≤ √2 中文 😀", "a\n\nb"]
    problem = ftpl.Problem([0, 1], [[0, 1]], claims=dict.fromkeys(names, "stability <= eta"))
    sweep = dict(size=[3, 5], round=[2, 400], eta="1e-7:1:3", draws=64)
    check = ftpl.check(root / "analysis/relu.toml", **sweep)
    tables = [
        ftpl.check(problem, eta=1e-7, claim=names).to_latex(),
        ftpl.claims().to_latex(),
        ftpl.regret(root / "analysis/regret-experts.toml", draws=64).to_latex("regret-curve"),
        *map(check.to_latex, ["stability", "claims", "monotonicity", "scaling"]),
    ]
    preamble = rf"\documentclass[{font_size}pt]{{article}}\usepackage{{booktabs}}\begin{{document}}"
    (tmp_path / "paper.tex").write_text("\n\n".join([preamble, *tables, r"\end{document}"]))
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "paper.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    log = (tmp_path / "paper.log").read_text(errors="replace")
    assert re.findall(r"^(?:!|Overfull|Missing character).*", log, re.MULTILINE) == []
    assert run.returncode == 0


def test_a_table_of_claims_names_a_measure_other_than_l1(two_points):
    latex = ftpl.check(two_points, measure="switch", claim="stability <= 1").to_latex("claims")
    assert "claim (switch)" in latex

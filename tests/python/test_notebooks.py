"""Executes the notebooks in analysis/, which assert their own findings."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = Path(__file__).parents[2] / "analysis"


@pytest.mark.parametrize("name", ["check_conjecture", "audit_solver"])
def test_a_notebook_is_stored_without_outputs_and_draws_its_figures(name, tmp_path):
    notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4)
    code_cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in code_cells)
    client = NotebookClient(notebook, resources={"metadata": {"path": tmp_path}})
    client.execute()
    displayed = [output.get("data", {}) for cell in code_cells for output in cell.outputs]
    assert any("image/png" in data for data in displayed)
    assert any("<img" in data.get("text/html", "") for data in displayed)

"""The example notebook runs, and its results show themselves."""

import ast
import shutil

import matplotlib.pyplot as plt
import nbformat
import pytest

from tests.material import ROOT
from voxweigh.casework.verbal_scale import written


def run(path):
    """Return the notebook's names, and the HTML that its cells show."""
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    names, shown = {}, ""
    for cell in notebook.cells:
        if cell.cell_type == "code":
            *statements, last = ast.parse(cell.source).body
            if isinstance(last, ast.Expr):
                last = ast.parse(f"_ = {ast.unparse(last)}").body[0]
            exec(compile(ast.Module([*statements, last], []), path.name, "exec"), names)
            shown += getattr(names.pop("_", None), "_repr_html_", str)()
    return names, shown


@pytest.mark.parametrize("has_population", [False, True])
def test_the_notebook_ends_in_a_validated_ratio(has_population, request, tmp_path, monkeypatch):
    folder = shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(folder)
    plt.switch_backend("agg")
    if has_population:
        shutil.copy(request.getfixturevalue("people"), "people.csv")
    names, shown = run(folder / "validated_lr.ipynb")
    plt.close(names["figure"])
    result = names["result"]
    assert (result.population is not None) == has_population
    assert 0 < result.log10_lr <= result.bounds[1] and result.validation.cllr < 1
    assert f"{written(result.log10_lr)}: {result.verbal}" in shown and "Speech over noise" in shown
    assert names["scored"]["log10_lr"][0] == pytest.approx(result.log10_lr, abs=1e-6)
    assert names["repeated"].reproduced and (folder / "case.html").exists()

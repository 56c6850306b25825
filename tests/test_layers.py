import ast
from pathlib import Path

import pytest

import verifiedml as vml

MAY_IMPORT = {
    "numerics": set(),
    "reporting": set(),
    "files": {"numerics"},
    "linear": {"numerics"},
    "teaching": {"numerics", "linear"},
    "multiclass": {"numerics"},
    "reference": {"numerics"},
    "derivations": {"numerics", "reporting", "files", "workers"},
    "formulas": {"numerics", "derivations", "reference"},
    "classifier": {"numerics", "multiclass"},
    "workers": set(),
    "pictures": {"numerics", "reporting", "linear", "teaching", "multiclass"},
    "auditing": {"numerics", "reporting", "files", "linear", "teaching", "reference", "workers"},
    "testing": {
        *("numerics", "reporting", "files", "linear", "multiclass", "reference"),
        *("teaching", "derivations", "formulas", "auditing", "workers"),
    },
}


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_point_one_way(layer):
    package = Path(vml.__file__).parent
    imported = {
        part
        for file in (package / layer).rglob("*.py")
        if file != package / "linear/__init__.py"  # it lends teaching's names, on first use
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("verifiedml")
        for part in node.module.split(".")[1:2] or [alias.name for alias in node.names]
        if (package / part).is_dir()
    }
    assert imported <= MAY_IMPORT[layer] | {layer}

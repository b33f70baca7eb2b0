"""The kernels' cache, and the list of packages that an install gets."""

import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
SETUPTOOLS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
FOLDERS = [ROOT.joinpath(*package.split(".")[1:]) for package in SETUPTOOLS["packages"]]


def test_an_edit_two_imports_away_is_compiled_and_nothing_else_is(tmp_path):
    package = tmp_path / "toy"
    (package / "parts").mkdir(parents=True)
    (package / "parts/sizes.py").write_text("SIZE = 1")
    (package / "parts/inner.py").write_text(
        "from numba import njit\nfrom . import (\n    sizes,\n)\n@njit\ndef inner():\n    return sizes.SIZE"
    )
    (package / "outer.py").write_text(
        "from pitchpulse.compiled import kernel\nfrom .parts.inner import inner\n"
        "@kernel()\ndef outer():\n    return inner()"
    )

    def result_and_cache_hits():
        code = "from toy.outer import outer; print(outer(), len(outer.stats.cache_hits))"
        return subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path, text=True).split()

    assert result_and_cache_hits() == ["1", "0"]
    (package / "parts/unrelated.py").write_text("SIZE = 5")
    assert result_and_cache_hits() == ["1", "1"]
    (package / "parts/sizes.py").write_text("SIZE = 2")
    assert result_and_cache_hits() == ["2", "0"]


def test_no_module_uses_numbas_own_cache_or_an_import_that_ours_cannot_follow():
    for module in (path for folder in FOLDERS for path in folder.glob("*.py") if path.name != "compiled.py"):
        source = module.read_text()
        assert "cache=True" not in source, module
        assert "\nfrom pitchpulse" not in source and "\nimport pitchpulse" not in source, module


def test_every_package_is_installed():
    inside = {path.parent for folder in FOLDERS for path in folder.glob("*/__init__.py")}
    assert inside | {ROOT} == set(FOLDERS)

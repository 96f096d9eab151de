"""What must hold wherever facewire is installed."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import numpy as np
import pytest

import facewire
from facewire.tracker import compile_kernels

ROOT = Path(__file__).parents[1]
IS_CACHED = "from facewire.tracker import *; print(kernels_cached(Tracker().model))"
TRACK = """
import facewire, numpy
(face,) = facewire.Tracker().update(numpy.load("portrait.npy")).faces
print(facewire.__file__, *numpy.mean(face.points, axis=0), sep="\\n")
"""


def python(script, folder=None, **variables):
    command, variables = [sys.executable, "-Bc", script], os.environ | variables
    return subprocess.check_output(command, cwd=folder, env=variables, text=True).splitlines()


def name_in(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imports_in(node):
    """Those that run; one that is only for the type checker needs nothing installed."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and not node.level:
        yield node.module
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports_in(child)


@pytest.mark.parametrize(
    ("project", "package"), [(".", "service/facewire"), ("clients/python", "facewire_client")]
)
def test_every_imported_package_is_declared(project, package):
    about = tomllib.loads((ROOT / project / "pyproject.toml").read_text("utf-8"))["project"]
    extras = (needs for name, needs in about["optional-dependencies"].items() if name != "dev")
    declared = set(map(name_in, sum(extras, about["dependencies"])))
    modules = (ast.parse(file.read_bytes()) for file in (ROOT / project / package).rglob("*.py"))
    imported = {name.partition(".")[0] for module in modules for name in imports_in(module)}
    outside = imported - sys.stdlib_module_names - {Path(package).name}
    homes = packages_distributions()
    assert outside
    assert [name for name in outside if declared.isdisjoint(map(name_in, homes[name]))] == []


def test_the_image_pins_every_dependency():
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    pins = re.findall(r"^(.+)==", (ROOT / "docker/constraints.txt").read_text(), re.MULTILINE)
    assert set(pins) == {name_in(need) for need in needs if "== 'darwin'" not in need}


def test_a_face_is_tracked_where_nothing_is_writable(portrait, tmp_path):
    # Root may write anywhere, so a file stands wherever a cache folder would have to be made.
    package, blocked = tmp_path / "facewire", tmp_path / "blocked"
    no_caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(facewire.__file__).parent, package, ignore=no_caches)
    shutil.copytree(ROOT / "models_store", package / "models_store", ignore=no_caches)
    for source in list(package.rglob("*.py")):
        source.with_name("__pycache__").touch()
    blocked.touch()
    np.save(tmp_path / "portrait.npy", portrait)
    places = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "TMPDIR"), str(blocked))
    before = set(tmp_path.rglob("*"))

    # Without the optimiser, compiling is quicker.
    file, x_px, y_px, is_cached = python(TRACK + IS_CACHED, tmp_path, NUMBA_OPT="0", **places)

    assert Path(file).parent == package
    assert (float(x_px), float(y_px)) == pytest.approx((225, 125), abs=15)
    assert is_cached == "False"
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("processor", "is_cached"),
    [({}, True), ({"NUMBA_CPU_NAME": "generic"}, False), ({"NUMBA_CPU_FEATURES": ""}, False)],
    ids=["this one", "another model", "other instructions"],
)
def test_kernels_count_as_compiled_only_for_their_own_processor(processor, is_cached):
    compile_kernels()
    assert python(IS_CACHED, **processor) == [str(is_cached)]

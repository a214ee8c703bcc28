"""What ships: the command, types, docstrings, and the manual's samples."""

import ast
import importlib.util
import inspect
import pydoc
import re
import subprocess
import sys
import typing
from pathlib import Path

import numpy as np
import pytest
from samples import run_program

import ketla

ROOT = Path(__file__).parents[2]
PACKAGE = Path(ketla.__file__).parent
SAMPLE_AND_OUTPUT = r"(?s)```python\n(.*?)```(?:\s*```text\n(.*?)```)?"
SAMPLES = {
    f"{page.name}:{number}": sample
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for number, sample in enumerate(re.findall(SAMPLE_AND_OUTPUT, page.read_text()))
}


def test_the_command_runs_from_the_package(tmp_path):
    np.save(tmp_path / "a b.npy", np.diag([3.0, 2.0]))
    command = [sys.executable, "-m", "ketla", "svd"]
    options = {"cwd": tmp_path, "capture_output": True, "text": True}
    done = subprocess.run([*command, "a b.npy"], check=True, **options)
    assert [float(line) for line in done.stdout.split()] == pytest.approx([3, 2])
    assert subprocess.run(command, check=False, **options).returncode == 2


def test_everything_public_has_a_docstring_and_types():
    assert (PACKAGE / "py.typed").exists()
    for name in set(ketla.__all__) - {"LinAlgError"}:
        item = getattr(ketla, name)
        assert item.__doc__, name
        if inspect.isfunction(item):
            assert typing.get_type_hints(item).keys() >= set(inspect.signature(item).parameters)


def test_help_does_not_spell_out_numpys_type_aliases():
    for item in ketla, ketla.programs:
        assert "numpy._typing" not in pydoc.render_doc(item)


def test_the_stub_matches_the_binding():
    nodes = ast.parse((PACKAGE / "_core.pyi").read_text()).body
    stubbed = {n.name: n for n in nodes if isinstance(n, (ast.FunctionDef, ast.ClassDef))}
    stubbed |= {n.targets[0].id: stubbed[n.value.id] for n in nodes if isinstance(n, ast.Assign)}
    assert stubbed.keys() == {name for name in dir(ketla._core) if not name.startswith("_")}
    for name, node in stubbed.items():
        if isinstance(node, ast.FunctionDef):
            bound = re.findall(r"\barg\d*:", getattr(ketla._core, name).__doc__)
            assert len(bound) == len(node.args.posonlyargs), name


@pytest.mark.parametrize("name", SAMPLES)
def test_the_manuals_samples_print_what_it_says(name, tmp_path, monkeypatch):
    source, output = SAMPLES[name]
    for module in re.findall(r"(?m)^(?:import|from) (\w+)", source):
        if importlib.util.find_spec(module) is None:
            pytest.skip(f"{module} is not installed")
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")  # quimb would compile for minutes
    in_comments = re.findall(r"(?m)^print\(.*\)  # (.*\n)", source)
    assert run_program(source, cwd=tmp_path) == output + "".join(in_comments)

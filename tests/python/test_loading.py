"""How a wheel finds NVIDIA's libraries. Empty libraries of the same names stand in for them."""

import os
import shutil
import subprocess

import pytest
from samples import run_program

pytestmark = pytest.mark.skipif(shutil.which("cc") is None, reason="there is no C compiler")

AS_A_WHEEL = """
    import contextlib, os, pathlib, sys, ketla.__main__, ketla._loading
    ketla._loading._BUNDLED = pathlib.Path.cwd()
    sys.path[:] = ["relative", os.path.abspath("first"), os.path.abspath("second")]
"""
SHOW_FOLDERS = """
    with contextlib.suppress(ketla.BackendError):
        ketla.info()
    files = {line.split()[-1] for line in open("/proc/self/maps") if "libcublas.so" in line}
    print(*sorted(pathlib.Path(file).parts[-5] for file in files))
"""


def compile_library(file, *options):
    file.parent.mkdir(parents=True, exist_ok=True)
    command = ["cc", "-shared", f"-Wl,-soname,{file.name},--no-as-needed", "-o", file]
    subprocess.run([*command, *options, "-x", "c", os.devnull], check=True)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs a program whose CUDA plugin needs cuBLAS, and has nothing else."""
    folder = tmp_path_factory.mktemp("packages")
    for place in ("relative", "first", "second", "toolkit"):
        compile_library(cublas := folder / place / "nvidia/cu13/lib/libcublas.so.13")
    compile_library(folder / "ketla-backend-cuda.so", cublas)
    variables = {"KETLA_PLUGIN_PATH": str(folder), "LD_LIBRARY_PATH": str(cublas.parent)}

    def run(source, **more):
        environment = {**os.environ, **variables, "KETLA_BACKEND": "cuda", **more}
        return run_program(source, cwd=folder, env=environment).strip()

    return run


@pytest.mark.parametrize("spec", ["cuda", " CUDA:1 ", "auto"])
def test_the_first_package_on_the_path_comes_before_the_systems_toolkit(run, spec):
    assert run(AS_A_WHEEL + SHOW_FOLDERS, KETLA_BACKEND=spec) == "first"


def test_the_cpu_loads_none(run):
    assert run(AS_A_WHEEL + SHOW_FOLDERS, KETLA_BACKEND="cpu") == ""


def test_a_library_that_another_package_has_loaded_is_not_loaded_twice(run):
    load = """
    import ctypes, os
    ctypes.CDLL(os.path.abspath("second/nvidia/cu13/lib/libcublas.so.13"))
    """
    assert run(load + AS_A_WHEEL + SHOW_FOLDERS) == "second"


def test_a_build_from_source_keeps_its_toolkit(run):
    from_source = AS_A_WHEEL.replace("Path.cwd()", 'Path("absent")')
    assert run(from_source + SHOW_FOLDERS) == "toolkit"


def test_the_command_gets_the_packages_folder(run):
    show = """
    os.execv = lambda *_: print(*(f.split("/")[-4] for f in os.environ["LD_LIBRARY_PATH"].split(":")))
    ketla.__main__.main()
    """
    assert run(AS_A_WHEEL + show) == "first toolkit"


def test_a_missing_library_comes_with_advice(run, tmp_path):
    compile_library(absent := tmp_path / "elsewhere/libcuabsent.so.13")
    compile_library(tmp_path / "ketla-backend-cuda.so", absent)
    source = """
    import ketla
    try:
        ketla.info()
    except ketla.BackendError as error:
        print(error)
    """
    message = run(source, KETLA_PLUGIN_PATH=str(tmp_path))
    assert "libcuabsent.so.13" in message and 'pip install "ketla[cuda13]"' in message

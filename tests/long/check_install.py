"""Installs greenwise in every way, outside the checkout, and uses it. Run it with pytest, after `make`.

It needs PyPI and conda-forge. `-k wheel` leaves out the git URL and `make install`.

    PYTHONS        interpreters, separated by spaces; the last builds (the one that runs pytest)
    TORCH_PYTHON   an interpreter that has PyTorch; without it, that check is skipped
    WHEEL          a wheel to try, in place of building one from the source distribution
"""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

sys.path.insert(0, str(Path(__file__).parents[1] / "cli"))
from installed import (  # noqa: E402
    ROOT,
    cached,
    call,
    check_c_caller,
    check_certificates,
    check_run_paths,
    check_training,
    run_dglight,
)
from serving import Served, post  # noqa: E402

PYTHONS = os.environ.get("PYTHONS", sys.executable).split()
# Within the source, so that ccache, given CCACHE_BASEDIR, sees the same paths each time.
BUILD_FOLDER = "--config-settings=build-dir=build-wheel"


def run(*words):
    subprocess.run(list(map(str, words)), check=True)


def create_environment(python, folder, *requirements):
    """Returns its bin/."""
    run(python, "-m", "venv", folder / "a [new] venv")
    programs = folder / "a [new] venv/bin"
    run(programs / "python", "-m", "pip", "install", "--quiet", "--no-compile", *requirements)
    return programs


def check_package(programs, folder):
    program, python = programs / "greenwise", programs / "python"
    version = call(folder, program, "--version")
    assert call(folder, python, "-m", "greenwise", "--version") == version
    recorded = "import importlib.metadata as m; print('greenwise', m.version('greenwise'))"
    assert call(folder, python, "-c", recorded) == version
    run_dglight(program, folder)
    check_training(program, folder)
    call(
        folder,
        python,
        "-c",
        "import greenwise; greenwise.run('grid:1x1', 'dglight:model', protocol='llmlight', duration=60)",
    )


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    if "WHEEL" in os.environ:
        return Path(os.environ["WHEEL"]).resolve()
    folder = tmp_path_factory.mktemp("dist")
    python = create_environment(PYTHONS[-1], folder, "build") / "python"
    run(python, "-m", "build", "--sdist", "--outdir", folder, ROOT)
    run(
        python,
        "-m",
        "pip",
        "wheel",
        "--no-deps",
        "--wheel-dir",
        folder,
        BUILD_FOLDER,
        *folder.glob("*.tar.gz"),
    )
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module")
def programs(wheel, tmp_path_factory):
    return create_environment(PYTHONS[-1], tmp_path_factory.mktemp("extras"), f"{wheel}[all]", "pytest")


def test_the_wheel_is_for_every_python_and_names_each_librarys_licence(wheel):
    assert re.fullmatch(r"greenwise-[\d.]+-cp39-abi3-manylinux_2_34_x86_64\.whl", wheel.name)
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        notice = archive.read(next(name for name in names if name.endswith("/libraries/NOTICE.txt"))).decode()
    carried = {name.split("/")[2] for name in names if re.match("greenwise/libraries/.", name)}
    assert carried == set(re.findall(r"gw_\S+", notice)) > {"gw_omp.so", "gw_dnnl.so.3"}
    assert not re.search(r": A?GPL", notice)


@pytest.mark.parametrize("python", PYTHONS)
def test_the_wheel_trains_and_runs(wheel, python, tmp_path):
    check_package(create_environment(python, tmp_path, wheel), tmp_path)


def test_the_wheel_looks_for_libraries_only_in_itself(programs):
    (package,) = programs.parent.glob("lib/python*/site-packages/greenwise")
    check_run_paths([programs / "greenwise", package / "greenwise", *package.rglob("*.so*")])


def test_the_wheel_works_in_a_folder_of_its_own(wheel, programs, tmp_path):
    run(programs / "python", "-m", "pip", "install", "--quiet", "--no-deps", "--target", tmp_path, wheel)
    run_dglight(tmp_path / "bin/greenwise", tmp_path)


def test_the_wheel_serves(programs, tmp_path):
    served = Served(
        SimpleNamespace(program=programs / "greenwise", folder=tmp_path), env={"HOME": str(tmp_path)}
    )
    try:
        assert served.ask(post(0))["phase"]
    finally:
        served.process.terminate()
        served.process.communicate()


def test_the_wheel_finds_certificates_and_sumo_and_says_what_it_lacks(programs, tmp_path):
    program = programs / "greenwise"
    check_certificates(program, tmp_path, shutil.which("openssl"))
    call(
        tmp_path,
        program,
        "run",
        ROOT / "tests/fixtures/sumo/town.sumocfg",
        "--controller=plan",
        "--duration=30",
    )
    assert "make install" in call(tmp_path, program, "selftest", "--device=cuda", status=1)


@pytest.mark.parametrize("name", ["test_cityflow.py", "test_env_interfaces.py"])
def test_the_wheel_passes_the_packages_own_tests(programs, name, tmp_path):
    env = {"GREENWISE": programs / "greenwise", "PYTHONDONTWRITEBYTECODE": "1"}
    if "GREENWISE_DATA" in os.environ:
        env["GREENWISE_DATA"] = Path(os.environ["GREENWISE_DATA"]).resolve()
    call(tmp_path, programs / "pytest", "-p", "no:cacheprovider", ROOT / "tests/python" / name, env=env)


@pytest.mark.skipif("TORCH_PYTHON" not in os.environ, reason="needs TORCH_PYTHON")
def test_the_wheel_works_beside_pytorch_in_any_order(wheel, tmp_path):
    programs = create_environment(os.environ["TORCH_PYTHON"], tmp_path, "--no-deps", wheel)
    (packages,) = programs.parent.glob("lib/python*/site-packages")
    listing = "import site; print(*site.getsitepackages(), sep='\\n')"
    (packages / "torch.pth").write_text(call(tmp_path, os.environ["TORCH_PYTHON"], "-c", listing))
    orders = ["torch numpy ssl greenwise", "greenwise torch ssl", "greenwise work ssl torch"]
    script = Path(__file__).with_name("beside_torch.py")
    assert len({call(tmp_path, programs / "python", script, *order.split()) for order in orders}) == 1


def test_a_git_url_trains_and_runs(tmp_path):
    check_package(create_environment(PYTHONS[0], tmp_path, BUILD_FOLDER, f"git+{ROOT.as_uri()}"), tmp_path)


def test_an_install_trains_and_builds_the_manuals_c_program(tmp_path):
    run("make", "-C", ROOT, "install", f"PREFIX={tmp_path / 'prefix'}")
    check_training(tmp_path / "prefix/bin/greenwise", tmp_path)
    source = re.search(r"```c\n(.*?)```", (ROOT / "docs/c-api.md").read_text(), re.DOTALL)[1]
    cmake = cached(ROOT / "build", "CMAKE_COMMAND")
    assert check_c_caller(tmp_path / "prefix", tmp_path, cmake, shutil.which("cc"), source)

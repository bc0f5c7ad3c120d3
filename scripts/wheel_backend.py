"""pip's way in: fetches a compiler and the libraries, has scikit-build-core build, and tags the wheel."""

from __future__ import annotations

import platform
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from rattler_install import choose_packages, install_packages, read_environment
from scikit_build_core import build as scikit_build
from scikit_build_core.build import build_sdist, get_requires_for_build_sdist, get_requires_for_build_wheel

__all__ = ["build_sdist", "build_wheel", "get_requires_for_build_sdist", "get_requires_for_build_wheel"]

# The wheel takes the rest of environment.yml.
TOOLS = {"cmake", "ninja", "pkg-config", "cmocka", "python", "pip", "numpy", "pytest"}
LEFT_OUT = {"ffmpeg", "onnxruntime-cpp", "openmpi"}
OLDEST_GLIBC = (2, 34)
VARIANTS = [
    "sysroot_linux-64 {}.{}.*".format(*OLDEST_GLIBC),
    "_openmp_mutex * *_llvm",  # GCC's OpenMP is under the GPL
    "libcurl ==8.21.0 hcf29cc6_*",  # later builds need ICU: 36 MB, and a newer libstdc++ than RHEL 9 has
]
# Newer headers leave out reference counts that 3.9 needs, and many machines have no headers at all.
PYTHON_HEADERS = "python 3.9.* *_cpython"
# Never the machine's own: the GCC 11 of Ubuntu 22.04 and RHEL 9 cannot compile greenwise.
TOOLCHAIN = {"C_COMPILER": "cc", "AR": "ar", "RANLIB": "ranlib", "STRIP": "strip"}


def check_system() -> None:
    name, version = platform.libc_ver()
    recent = name == "glibc" and tuple(map(int, version.split(".")[:2])) >= OLDEST_GLIBC
    if not recent or platform.machine() != "x86_64":
        sys.exit("The wheel needs x86-64 Linux with glibc 2.34 or later, as in Ubuntu 22.04 or RHEL 9.")


def fetch_libraries(prefix: Path) -> None:
    channels, specs = read_environment(Path("environment.yml"))
    specs = [spec for spec in specs if spec.split()[0] not in TOOLS | LEFT_OUT] + VARIANTS
    print(f"Fetching a compiler and greenwise's libraries from {', '.join(channels)}", flush=True)
    try:
        python = [
            one for one in choose_packages(channels, [PYTHON_HEADERS]) if one.name.normalized == "python"
        ]
        install_packages(choose_packages(channels, specs) + python, prefix)
    except Exception as error:  # py-rattler's exceptions have no base of their own
        sys.exit(
            f"greenwise cannot be built without its libraries, which could not be fetched from "
            f"{', '.join(channels)}: {error}\nBehind a proxy, set https_proxy. For a machine with no "
            "network, run `pip wheel` on another one and install the wheel."
        )


def list_files(wheel: Path) -> set[str]:
    with zipfile.ZipFile(wheel) as archive:
        return {name for name in archive.namelist() if not name.endswith("/")}


def tag_wheel(wheel: Path, folder: Path) -> Path:
    """Gives it the oldest manylinux tag that its symbols allow."""
    # No tag says x86-64-v2, which oneDNN needs. The program is marked so, and older processors refuse it.
    repair = [sys.executable, "-m", "auditwheel", "repair", "--disable-isa-ext-check"]
    subprocess.run([*repair, "--wheel-dir", folder, wheel], check=True)
    (tagged,) = folder.glob("*.whl")
    if added := list_files(tagged) - list_files(wheel):
        sys.exit(f"The wheel needs this machine's {', '.join(sorted(added))}, whose licences are unknown.")
    return tagged


def build_wheel(
    wheel_directory: str, config_settings: dict[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    check_system()
    settings = dict(config_settings or {})
    with tempfile.TemporaryDirectory(prefix="greenwise-") as temporary:
        work = Path(temporary).resolve()
        # In the build folder, so that naming that folder gives ccache the same paths each time.
        prefix = Path(settings.setdefault("build-dir", str(work / "build"))).resolve() / "libraries"
        fetch_libraries(prefix)
        for tool, name in TOOLCHAIN.items():
            settings[f"cmake.define.CMAKE_{tool}"] = str(prefix / f"bin/x86_64-conda-linux-gnu-{name}")
        settings["cmake.define.GW_CARRY_FROM"] = str(prefix)
        wheel = work / scikit_build.build_wheel(str(work), settings, metadata_directory)
        tagged = tag_wheel(wheel, work / "tagged")
        shutil.copyfile(tagged, Path(wheel_directory) / tagged.name)
        return tagged.name

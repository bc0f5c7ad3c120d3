"""Installs the build under test, moves it and uses it. tests/long/check_install.py tries the wheel."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from installed import ROOT, cached, call, check_c_caller, check_certificates, check_run_paths, run_dglight

sys.path.insert(0, str(ROOT / "scripts"))
from licences import choose_licence, write_licences  # noqa: E402

BUILD = Path(os.environ["GREENWISE"]).resolve().parent
CALLER = """
#include <greenwise/greenwise.h>
#include <stdio.h>
int main(void) { return printf("greenwise %s\\n", gw_version()) < 0; }
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    if cached(BUILD, "GW_SANITIZE") in ("1", "ON"):
        pytest.skip("a sanitized library needs a sanitized caller")
    folder = tmp_path_factory.mktemp("install")
    install = [cached(BUILD, "CMAKE_COMMAND"), "--install", BUILD, "--prefix", "/opt/city tools"]
    call(folder, *install, env={"DESTDIR": str(folder / "stage")})
    manifest = (BUILD / "install_manifest.txt").read_text().splitlines()
    staged = [path for path in (folder / "stage").rglob("*") if not path.is_dir()]
    assert {f"/{path.relative_to(folder / 'stage')}" for path in staged} == set(manifest)
    yield (folder / "stage/opt/city tools").rename(folder / "moved")
    shutil.rmtree(folder)


def test_the_program_runs_its_shipped_model(prefix, tmp_path):
    assert "dglight on grid:1x1" in run_dglight(prefix / "bin/greenwise", tmp_path)


def test_every_module_is_installed_and_needs_nothing_of_the_checkout(prefix, tmp_path):
    home = (prefix / "bin/greenwise").resolve().parent
    modules = {path.name for path in BUILD.glob("greenwise-*.so")}
    assert {path.name for path in home.glob("greenwise-*.so")} == modules
    for name in modules - {"greenwise-mpi.so"} | {"greenwise", "libgreenwise.so"}:
        libraries = call(tmp_path, "/usr/bin/ldd", home / name)
        assert "not found" not in libraries
        assert ".deps" not in libraries
        check_run_paths([home / name])


def test_no_library_is_loaded_from_the_working_folder(prefix, tmp_path):
    (tmp_path / "libc.so.6").write_text("not a library")
    for home in BUILD, (prefix / "bin/greenwise").resolve().parent:
        assert "greenwise" in call(tmp_path, home / "greenwise", "--version")
        for file in home.glob("*greenwise*.so"):
            assert "libc.so.6 => /" in call(tmp_path, "/usr/bin/ldd", file)


def test_calls_are_not_split_between_two_copies_of_a_library(prefix, tmp_path):
    """The process has its own copies first, as Debian's Python has of zlib and Expat."""
    own = re.findall(r"=> (\S+)", call(tmp_path, "/usr/bin/ldd", BUILD / "greenwise"))
    env = {"LD_PRELOAD": " ".join(own), "LD_BIND_NOW": "1", "LD_DEBUG": "bindings"}
    log = call(tmp_path, prefix / "bin/greenwise", "--version", env=env)
    used = set(re.findall(r"binding file \S+/bin/greenwise \[0\] to \S+/(\S+) \[0\]", log))
    carried = {name.replace("gw_", "lib", 1) for name in used if name.startswith("gw_")}
    assert {"libcrypto.so.3", "libjansson.so.4"} <= carried
    assert not carried & used


def test_https_uses_the_systems_certificates(prefix, tmp_path):
    check_certificates(prefix / "bin/greenwise", tmp_path, shutil.which("openssl"))


def test_a_c_program_builds_against_it(prefix, tmp_path):
    tools = cached(BUILD, "CMAKE_COMMAND"), cached(BUILD, "CMAKE_C_COMPILER")
    printed = check_c_caller(prefix, tmp_path, *tools, CALLER)
    assert printed == call(tmp_path, prefix / "bin/greenwise", "--version")


def test_the_library_exports_what_the_headers_declare_and_no_more(prefix, tmp_path):
    headers = "".join(path.read_text() for path in prefix.glob("include/greenwise/*.h"))
    declared = set(re.findall(r"GW_API\s[^;(#]*?(gw_\w+)\(", re.sub("//.*", "", headers)))
    library = (prefix / "bin/greenwise").resolve().with_name("libgreenwise.so")
    listed = call(tmp_path, cached(BUILD, "CMAKE_NM"), "--dynamic", "--defined-only", library)
    assert {line.split()[-1] for line in listed.splitlines()} == declared


@pytest.mark.parametrize(
    ("offered", "taken"),
    [
        ("MIT", "MIT"),
        ("GPL-2.0-or-later OR LGPL-3.0-or-later", "LGPL-3.0-or-later"),
        ("LGPL-2.1-only OR Zlib", "Zlib"),
        ("GPL-3.0-only", None),
        ("GPL-3.0-only WITH GCC-exception-3.1", None),
        ("MIT AND GPL-2.0-only", None),
        ("GPL-2.0-only AND (ISC OR MIT OR Zlib)", None),
    ],
)
def test_a_wheel_takes_no_gpl_licence(offered, taken):
    assert choose_licence(offered) == taken


def test_a_library_under_the_gpl_or_of_no_package_stops_the_wheel(tmp_path):
    (tmp_path / "conda-meta").mkdir()
    record = {"name": "readline", "license": "GPL-3.0-only", "files": ["lib/libreadline.so.8"]}
    (tmp_path / "conda-meta/readline.json").write_text(json.dumps(record))
    with pytest.raises(SystemExit, match="readline is under GPL-3.0-only"):
        write_licences(tmp_path, {tmp_path / "lib/libreadline.so.8": "gw_readline.so.8"}, tmp_path)
    with pytest.raises(SystemExit, match="libstray.so, which no package accounts for"):
        write_licences(tmp_path, {tmp_path / "lib/libstray.so": "gw_stray.so"}, tmp_path)

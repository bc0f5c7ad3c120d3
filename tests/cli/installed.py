"""Checks that hold for every way of installing greenwise. Each runs in `folder`, with nothing activated."""

import http.server
import json
import os
import re
import ssl
import subprocess
import sys
import threading
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "scripts"))
from elf import Elf  # noqa: E402

SHORT = ["grid:1x1", "--duration=120", "--protocol=llmlight", "--threads=2"]
BRIEF_TRAINING = {
    "dglight": {
        "episodes": 1,
        "warm_rounds": 1,
        "warm_prompts": 64,
        "grpo_rounds": 1,
        "grpo_prompts": 8,
        "held_out_prompts": 4,
    }
}
CALLER_PROJECT = """
cmake_minimum_required(VERSION 3.16)
project(caller LANGUAGES C)
find_package(greenwise 0.1 REQUIRED)
add_executable(caller caller.c)
target_link_libraries(caller PRIVATE greenwise::greenwise)
"""


def call(folder, *words, status=0, env=None):
    """What a command prints on both streams. It has only the given variables."""
    result = subprocess.run(
        list(map(str, words)),
        cwd=folder,
        env={"HOME": str(folder), **(env or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert result.returncode == status, result.stdout
    return result.stdout


def cached(build, name):
    """A CMake variable of a build."""
    found = re.search(rf"^{name}:\w+=(.*)$", (build / "CMakeCache.txt").read_text(), re.MULTILINE)
    return found and found[1]


def check_run_paths(files):
    """None may lead to the working folder, to the build's libraries or to a folder that anyone can create."""
    for file in files:
        for run_path in Elf(file).run_paths:
            for folder in run_path.split(":") if run_path else []:
                is_cudas = folder.startswith("/") and any(Path(folder).glob("libcublas.so*"))
                is_own = re.fullmatch(r"\$ORIGIN(/\.?|.*/libraries)?", folder)
                assert is_own or is_cudas, f"{file}: {run_path}"


def run_dglight(program, folder, model=""):
    printed = call(folder, program, "run", *SHORT, f"--controller=dglight{model}")
    assert "Trip time" in printed
    return printed


def check_training(program, folder):
    (folder / "brief.json").write_text(json.dumps(BRIEF_TRAINING))
    call(folder, program, "train", "dglight", *SHORT, "--config=brief.json", "--out=model")
    run_dglight(program, folder, ":model")


def check_certificates(program, folder, openssl):
    """A loopback mirror is refused by the system's certificates, and reached with its own."""
    subject = ["-subj", "/CN=mirror", "-addext", "subjectAltName=IP:127.0.0.1"]
    key = ["-newkey", "ed25519", "-nodes", "-keyout", "key.pem"]
    call(folder, openssl, "req", "-x509", *key, *subject, "-out", "own.pem")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "own.pem", folder / "key.pem")
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        fetch = [program, "fetch", "cityflow1x1", f"--mirror=https://127.0.0.1:{server.server_port}"]
        try:
            assert "self-signed" in call(folder, *fetch, status=1)
            assert "501" in call(folder, *fetch, status=1, env={"SSL_CERT_FILE": "own.pem"})
        finally:
            server.shutdown()


def check_c_caller(prefix, folder, cmake, compiler, source):
    """Builds `source` with CMake and with pkg-config. Returns what it prints."""
    tools = {"PATH": os.pathsep.join([str(Path(cmake).parent), os.environ["PATH"]]), "CC": str(compiler)}
    (folder / "caller.c").write_text(source)
    (folder / "CMakeLists.txt").write_text(CALLER_PROJECT)
    call(folder, cmake, "-B", "by-cmake", f"-DCMAKE_PREFIX_PATH={prefix}", env=tools)
    call(folder, cmake, "--build", "by-cmake", env=tools)
    (package,) = prefix.glob("lib*/**/greenwise.pc")
    line = 'eval "$CC caller.c $(pkg-config --cflags --libs greenwise) -o by-pkg-config"'
    call(folder, "/bin/sh", "-c", line, env={**tools, "PKG_CONFIG_PATH": str(package.parent)})
    printed = call(folder, "./by-pkg-config")
    assert call(folder, "by-cmake/caller") == printed
    return printed

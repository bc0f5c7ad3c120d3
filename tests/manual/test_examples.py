"""Runs each page's examples in order, in an empty folder, and follows its links.

A block that cannot run here has `<!-- not run: REASON -->` on the line before it.
"""

import contextlib
import os
import re
import shlex
import signal
import subprocess
from pathlib import Path

import pytest
from inputs import make_inputs

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PAGES = [ROOT / "README.md", ROOT / "models/README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(<!-- not run: [^\n]+ -->\n)?```(sh|python|c)\n(.*?)^```", re.MULTILINE | re.DOTALL)
BENCHMARK = re.compile(r"\b(jinan|hangzhou|cityflow1x|cologne|ingolstadt)\d")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, run):
    found = BLOCK.findall(page.read_text())
    return [(language, code) for excuse, language, code in found if bool(excuse) != run]


@pytest.fixture
def build():
    return Path(os.environ["GREENWISE"]).resolve().parent


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """Runs a script in the page's folder. What it leaves running is stopped at the end."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(HERE / "bin"), prepend=":")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    (tmp_path / "build").symlink_to(HERE / "bin")
    groups = []

    def run(script):
        process = subprocess.Popen(["bash", "-exc", script], stdin=subprocess.DEVNULL, process_group=0)
        groups.append(process.pid)
        assert process.wait(timeout=300) == 0

    yield run
    for group in groups:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(group, signal.SIGTERM)


@each_page
def test_its_examples_run(page, shell, build, tmp_path):
    examples, names = blocks(page, run=True), {"__name__": "__main__"}
    if not os.environ.get("GREENWISE_DATA") and any(BENCHMARK.search(code) for _, code in examples):
        pytest.skip("GREENWISE_DATA is not set")
    for language, code in examples:
        make_inputs(code, tmp_path)
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "c":
            (tmp_path / "example.c").write_text(code)
            flags = [f"-I{ROOT}/include", f"-L{build}", f"-Wl,-rpath,{build}", "-lgreenwise"]
            shell(f"cc -std=c11 -Wall -Werror example.c -o example {shlex.join(flags)} && ./example")
        else:
            shell(code)


@each_page
def test_the_commands_that_it_does_not_run_are_at_least_understood(page):
    for _, code in blocks(page, run=False):
        for line in re.findall(r"^(?:build/)?greenwise (.*)", code.replace("\\\n", ""), re.MULTILINE):
            command = [os.environ["GREENWISE"], *shlex.split(line, comments=True), "--help"]
            assert subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode == 0, line
        for script in re.findall(r"\b(?:bench|scripts|tests)/[\w/-]+\.(?:py|sh)", code):
            assert (ROOT / script).is_file()


# What a command's example takes for granted. cli/test_fetch.py runs `fetch`, and `selftest` needs a GPU.
BEFORE_EXAMPLE = {
    **dict.fromkeys(("", "run", "compare", "train", "diagnose", "count", "retime", "serve"), ""),
    "check": f"cp {shlex.quote(str(ROOT))}/tests/fixtures/weave/* .",
    "import": r"printf 'Date,Time,NBT,SBT,EBL\n2020-01-15,16:00-17:00,300,400,50\n' > counts.csv",
    "export": "greenwise run grid:1x1 --controller dglight --out results",
    "rank": "greenwise import counts.csv --out market; cp -r market bridge; cp -r market school",
}


@pytest.mark.parametrize("command", BEFORE_EXAMPLE)
def test_the_example_in_a_commands_help_runs(command, shell, tmp_path):
    helped = subprocess.check_output([os.environ["GREENWISE"], *command.split(), "--help"], text=True)
    script = BEFORE_EXAMPLE[command] + "\n" + helped.split("\nExample:\n")[1]
    make_inputs(script, tmp_path)
    shell(script)


def test_the_demo_ends_with_a_comparison(shell, tmp_path):
    (tmp_path / "greenwise").symlink_to(HERE / "bin/greenwise")
    shell(f"{shlex.quote(str(ROOT / 'scripts/demo.sh'))} .")
    assert (tmp_path / "demo/comparison/report.html").is_file()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_its_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)

"""run, compare and check, on generated grids."""

import fcntl
import json
import os
import resource
import shlex
import subprocess
from pathlib import Path

import pytest

SHORT = ["grid:2x2", "--duration=600"]
RUN_FILES = [
    "decisions.jsonl",
    "detectors.csv",
    "events.csv",
    "phases.csv",
    "report.html",
    "summary.json",
    "trips.csv",
]
RUN = ["run", *SHORT, "--controller=maxpressure"]
COMPARE = ["compare", *SHORT, "--controller=random", "--controller=plan", "--controller=fixed"]


def untimed(summary):
    return {key: value for key, value in summary.items() if key != "timing"}


def files_in(folder):
    return sorted(path.name for path in folder.iterdir())


def read_log(folder):
    return [json.loads(line) for line in (folder / "decisions.jsonl").read_text().splitlines()]


def test_run_reports_every_figure(greenwise):
    result = greenwise.json(*RUN)
    assert 0 < result["delay_s"] < result["trip_time_s"]
    assert all(result[key] > 0 for key in ["att_s", "queue", "awt_s", "max_wait_s", "decisions"])
    assert result["vehicles"]["due"] >= result["vehicles"]["entered"] > result["vehicles"]["finished"] > 0
    assert result["safety"]["violations"] == 0
    assert result["timing"]["load_s"] > 0
    assert result["timing"]["simulate_s"] > 0
    assert "language" not in result


def test_tables_end_with_an_explained_decision(greenwise):
    table = greenwise(*RUN).stdout
    assert f"{greenwise.json(*RUN)['trip_time_s']:.2f}" in table
    assert "has the highest pressure" in table.split("\n\n")[-1]
    assert (
        "One decision by fixed"
        in greenwise("compare", *SHORT, "--controller=fixed", "--controller=plan").stdout
    )
    assert "One decision" not in greenwise("run", *SHORT, "--controller=plan").stdout


def test_out_holds_the_summary_and_every_decision(greenwise, tmp_path):
    result = greenwise.json("run", *SHORT, "--controller=fixed", "--out=a/b")
    folder = tmp_path / "a/b"
    assert files_in(folder) == RUN_FILES
    assert json.loads((folder / "summary.json").read_text()) == result
    log = read_log(folder)
    assert len(log) == result["decisions"]
    assert all(line["version"] == 1 and line["phase"] in line["reason"] for line in log)
    overruled = [line for line in log if "override" in line]
    assert len(overruled) == result["safety"]["overrides"] > 0
    assert all(
        line["override"]["movement"] in line["phase"] != line["override"]["chosen"] for line in overruled
    )
    del result["approaches"], result["settings"]["report"], result["events"], result["settings"]["events"]
    assert untimed(greenwise.json("run", *SHORT, "--controller=fixed")) == untimed(result)


def test_recorded_settings_repeat_the_run(greenwise, tmp_path):
    settings = {
        "fixed": {"green_s": 50},
        "grid": {"load_vph": 150},
        "run": {"duration_s": 99, "demand_scale": 2},
    }
    (tmp_path / "first.json").write_text(json.dumps(settings))
    options = ["--protocol=llmlight", "--seed=5", "--jitter=9", "--config=first.json"]
    result = greenwise.json("run", *SHORT, "--controller=fixed", *options)
    assert result["settings"]["run"] == {"duration_s": 600, "jitter_s": 9, "demand_scale": 2, "seed": 5}
    assert result["settings"]["fixed"] == {"green_s": 50}
    assert result["settings"]["grid"]["load_vph"] == 150
    (tmp_path / "again.json").write_text(json.dumps(result["settings"]))
    assert untimed(greenwise.json("run", "grid:2x2", "--controller=fixed", "--config=again.json")) == untimed(
        result
    )


def test_a_grids_demand_lasts_as_long_as_the_run(greenwise, tmp_path):
    def trips(*options):
        return greenwise.json("run", "grid:1x1", "--controller=plan", *options)["vehicles"]["due"]

    (tmp_path / "long.json").write_text('{"run": {"duration_s": 7200}}')
    (tmp_path / "one_hour.json").write_text('{"grid": {"demand_s": 3600}}')
    hour = trips()
    assert trips("--duration=7200") == trips("--config=long.json") > 1.7 * hour
    assert trips("--duration=7200", "--config=one_hour.json") == pytest.approx(hour, abs=3)


def test_threads_change_no_byte(greenwise, tmp_path):
    def compare(threads):
        table = greenwise(
            *COMPARE, "grid:1x3", "--seeds=3", "--jitter=5", "--threads", threads, "--out", threads
        )
        folder = tmp_path / str(threads)
        assert files_in(folder) == ["decisions.jsonl", "report.html", "summary.json"]
        summary = untimed(json.loads((folder / "summary.json").read_text()))
        return (
            table.stdout,
            summary,
            *((folder / name).read_bytes() for name in ("decisions.jsonl", "report.html")),
        )

    first = compare(1)
    assert first == compare(4)
    assert first[2].count(b"\n") == sum(
        run["decisions"] for cell in first[1]["results"] for run in cell["runs"]
    )


def test_compare_averages_the_runs_that_run_makes(greenwise):
    random, _, fixed = greenwise.json(*COMPARE, "--seed=3", "--seeds=2", "--baseline=fixed")["results"]
    alone = [
        greenwise.json("run", *SHORT, "--controller=random", "--seed", seed)["delay_s"] for seed in (3, 4)
    ]
    assert alone[0] != alone[1]
    assert [run["delay_s"] for run in random["runs"]] == alone
    assert random["delay_s"] == pytest.approx(sum(alone) / 2)
    assert random["change"]["delay_s"] == pytest.approx(random["delay_s"] / fixed["delay_s"] - 1)


def test_check_shows_phases_and_clearances(greenwise):
    found = greenwise.json("check", "grid:2x3")
    assert found["counts"]["signals"] == len(found["signals"]) == 6
    assert (
        found["counts"]["trips"] == greenwise.json("run", "grid:2x3", "--controller=plan")["vehicles"]["due"]
    )
    first = found["signals"][0]["phases"][0]
    assert (first["name"], first["lanes"], first["yellow_s"], first["all_red_s"]) == (
        "ETWT",
        ["ET", "WT"],
        3,
        2,
    )
    text = greenwise("check", "grid:2x3").stdout
    assert all(signal["junction"] in text for signal in found["signals"])


def test_check_records_the_settings_that_shaped_a_grid(greenwise, tmp_path):
    (tmp_path / "first.json").write_text('{"grid": {"load_vph": 150}, "run": {"duration_s": 900}}')
    found = greenwise.json("check", "grid:1x2", "--seed=4", "--config=first.json")
    (tmp_path / "again.json").write_text(json.dumps(found["settings"]))
    assert greenwise.json("check", "grid:1x2", "--config=again.json") == found


@pytest.mark.parametrize("command", [[], ["run"], ["compare"]])
def test_the_example_in_the_help_runs(greenwise, command):
    example = greenwise(*command, "--help").stdout.split("Example:")[1]
    assert "One decision" in greenwise(*shlex.split(example)[1:], "--duration=300").stdout


def test_version(greenwise):
    assert greenwise("--version").stdout == f"greenwise {greenwise.json(*RUN)['greenwise']}\n"


@pytest.mark.parametrize(
    ("words", "status", "expected"),
    [
        ("", 2, "choose from run, compare"),
        ("walk", 2, 'unknown command "walk"'),
        ("run --controller fixed", 2, "name a scenario"),
        ("run grid:1x1 grid:2x2 --controller fixed", 2, "too many"),
        ("run grid:1x1", 2, "--controller is missing"),
        ("run grid:1x1 --controller", 2, "needs a value"),
        ("run grid:1x1 --controller fixed --controller plan", 2, "use compare"),
        ("run grid:1x1 --controller best", 2, "choose from plan, random, fixed"),
        ("run grid:1x1 --controller llm", 2, "needs a URL"),
        ("run grid:1x1 --controller webster:model", 2, "takes no model"),
        ("compare grid:1x1 grid:1x1 --controller fixed", 2, "grid:1x1 is given twice"),
        ("compare grid:1x1 --controller fixed --controller fixed", 2, "fixed is given twice"),
        ("compare grid:1x1 --controller fixed --seed 9007199254740991 --seeds 2", 2, "lower --seed"),
        ("run grid:1x1 --controller colight", 1, "greenwise train colight"),
        (
            "run grid:1x1 --controller fixed --protocol mine",
            2,
            "choose from field, llmlight, libsignal, resco",
        ),
        ("run grid:1x1 --controller fixed --device tpu", 2, "unknown device"),
        ("run grid:1x1 --controller fixed --seed -1", 2, "--seed must be"),
        ("run grid:1x1 --controller fixed --threads 0", 2, "--threads must be"),
        ("run grid:1x1 --controller fixed --duration nan", 2, "--duration must be"),
        ("run grid:1x1 --controller fixed --duration 1h", 2, "--duration must be"),
        ("run grid:1x1 --controller fixed --seeds 2", 2, "run has no option --seeds"),
        ("run grid:1x1 --controller fixed --json=yes", 2, "takes no value"),
        ("run grid:1x1 --controller fixed -x", 2, "no option -x"),
        ("run grid:1x1 --controller fixed --config absent.json", 1, "absent.json"),
        ("run grid:1x1 --controller fixed --out --json", 2, "--out needs a value"),
        ("run grid:1x1 --controller fixed --config a --config b", 2, "--config is given twice"),
        ("compare --roadnet net --flow a --flow b --controller fixed", 2, "--flow is given twice"),
        ("run --roadnet net.json --controller fixed", 2, "go together"),
        ("run --roadnet net.json --flow flow.json --controller fixed", 1, "net.json"),
        ("compare --controller fixed", 2, "name one or more scenarios"),
        ("compare grid:1x1 --controller fixed --baseline plan", 2, "add --controller plan"),
        ("check absent.json", 1, "absent.json"),
        ("run grid:1x1 --controller fixed --out=~/results", 2, "~/results: the ~ was not expanded"),
        ("run grid:1x1 --controller critic:~/model", 2, "~/model: the ~ was not expanded"),
        ("run grid:1x1 \u2013controller fixed", 2, "begins with a long dash"),
    ],
)
def test_a_wrong_request_gets_one_error(greenwise, words, status, expected):
    assert expected in greenwise.error(*words.split(), status=status)


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ('{"run": ', "c.json"),
        ("[]", "c.json: must be an object"),
        ('{"runs": {}}', 'c.json: unknown section "runs"'),
        ('{"fixed": {"green": 9}}', "c.json: fixed.green: unknown setting"),
        (
            '{"run": {"sead": 1}}',
            "c.json: run.sead: unknown setting (did you mean seed?); the section has seed, ",
        ),
        (
            '{"protocol": {"nmae": "field"}}',
            "c.json: protocol.nmae: unknown setting (did you mean name?); the ",
        ),
        ('{"run": {"Seed": 1}}', "c.json: run.Seed: write it as seed"),
        ('{"run": {"seed": 1.5}}', "c.json: run.seed"),
        ('{"run": {"seed": "1"}}', "without quotes"),
        ("", "c.json: the file is empty"),
        ('{"run": {"seed": 1,\r\n}}', "remove the comma after the last entry"),
        ('\ufeff// mine\n{"run": {}}', "JSON has no comments"),
        ("{'run': {}}", "JSON takes double quotes"),
        ('{"run": {} "grid": {}}', "a comma may be missing"),
        ('{"ranking": {"ranker": "C:\\models"}}', "double each backslash"),
        pytest.param("[" * 3000, "the limit is 2,048 levels of nesting", id="deep"),
        pytest.param("{}" + " " * 2**20, "over the limit of 1 MiB", id="large"),
        ('{"protocol": {"name": "mine"}}', "c.json: protocol.name"),
        ('{"protocol": {"min_green_s": 0}}', "c.json: protocol.min_green_s"),
        ('{"protocol": {"min_yellow_s": 7}}', "must not exceed"),
        ('{"protocol": {"service_limit_s": 30}}', "raise protocol.service_limit_s"),
        ('{"protocol": {"name": "llmlight", "decision_s": 8}}', "raise protocol.decision_s"),
    ],
)
def test_a_bad_config_gets_one_error(greenwise, tmp_path, config, expected):
    (tmp_path / "c.json").write_text(config)
    assert expected in greenwise.error(*RUN, "--config=c.json")
    assert expected in greenwise.error("check", "grid:1x1", "--config=c.json")


def test_a_config_is_read_as_windows_and_pandas_save_it(greenwise, tmp_path):
    (tmp_path / "mes réglages.json").write_bytes(b'\xef\xbb\xbf{\r\n"run": {"seed": 4.0}\r\n}\r\n')
    seeded = greenwise.json("check", "grid:1x2", "--seed=4")
    assert greenwise.json("check", "grid:1x2", "--config=mes réglages.json") == seeded


def test_out_refuses_other_work_and_other_runs(greenwise, tmp_path):
    greenwise(*RUN, "--out=done")
    before = (tmp_path / "done/summary.json").read_bytes()
    assert "holds other work" in greenwise.error(*RUN, "--out=done")
    assert (tmp_path / "done/summary.json").read_bytes() == before

    (tmp_path / "busy").mkdir()
    descriptor = os.open(tmp_path / "busy", os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    assert "another run" in greenwise.error(*RUN, "--out=busy")
    os.close(descriptor)


def test_out_is_cleared_of_what_a_killed_run_left(greenwise, tmp_path):
    folder = tmp_path / "out"
    folder.mkdir()
    for name in ["decisions.jsonl.partial", "decisions.jsonl.7.partial", "mine.partial"]:
        (folder / name).write_text("{")
    greenwise(*RUN, "--out=out")
    assert files_in(folder) == sorted([*RUN_FILES, "mine.partial"])


@pytest.mark.parametrize(
    ("args", "room_bytes", "unwritten"),
    [
        (COMPARE, 20_000, "decisions.jsonl"),
        (["run", *SHORT, "--controller=plan"], 100, "events.csv"),
        (["compare", *SHORT, "--controller=plan"], 100, "summary.json"),
        (["run", "grid:1x1", "--duration=60", "--controller=plan"], 50_000, "report.html"),
    ],
)
def test_a_full_disk_leaves_nothing_half_written(greenwise, tmp_path, args, room_bytes, unwritten):
    result = subprocess.run(
        [greenwise.program, *args, "--out", tmp_path / "out"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room_bytes, room_bytes)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 1
    assert f"{unwritten}: cannot write" in result.stderr
    assert files_in(tmp_path / "out") == []


@pytest.mark.parametrize("args", [RUN, [*RUN, "--json"], ["--help"]])
def test_a_failed_write_to_stdout_is_an_error(greenwise, args):
    with Path("/dev/full").open("w") as full:
        assert "standard output" in greenwise.error(*args, stdout=full)

"""What is done with a decision log: `replay:LOG` and `export`."""

import json

import pytest

SHORT = ["grid:1x2", "--duration=400"]
FIGURES = ["trip_time_s", "delay_s", "att_s", "max_wait_s", "vehicles", "decisions", "safety"]


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def write_lines(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))


@pytest.fixture(scope="module")
def spoken(greenwise_in, tmp_path_factory):
    """The folder of a language model's run."""
    greenwise = greenwise_in(tmp_path_factory.mktemp("spoken"))
    greenwise("run", "grid:1x1", "--duration=90", "--controller=dglight", "--threads=1", "--out=out")
    return greenwise.folder / "out"


@pytest.mark.parametrize("controller", ["random", "maxpressure", "actuated", "webster"])
def test_a_replay_repeats_the_run_and_its_overrides(greenwise, tmp_path, controller):
    first = greenwise.json("run", *SHORT, f"--controller={controller}", "--out=my runé")
    again = greenwise.json("run", *SHORT, "--controller=replay:my runé", "--out=again")
    assert [again[key] for key in FIGURES] == [first[key] for key in FIGURES]
    assert controller != "random" or first["safety"]["overrides"] > 0
    logs = [lines_of(tmp_path / name / "decisions.jsonl") for name in ("my runé", "again")]
    assert [{**line, "controller": controller} for line in logs[1]] == logs[0]


def test_a_models_run_is_replayed_without_it(greenwise, spoken):
    first = json.loads((spoken / "summary.json").read_text())
    again = greenwise.json("run", "grid:1x1", "--duration=90", f"--controller=replay:{spoken}", "--out=again")
    assert [again[key] for key in [*FIGURES, "language"]] == [first[key] for key in [*FIGURES, "language"]]
    answers = [
        [line["answer"] for line in lines_of(out / "decisions.jsonl")]
        for out in (spoken, greenwise.folder / "again")
    ]
    assert answers[0] == answers[1]


def test_a_fallback_is_replayed_as_one(greenwise, tmp_path):
    greenwise("run", *SHORT, "--controller=advanced-maxpressure", "--out=out")
    lines = lines_of(tmp_path / "out/decisions.jsonl")
    write_lines(tmp_path / "log.jsonl", [{**line, "fallback": True} for line in lines])
    assert greenwise.json("run", *SHORT, "--controller=replay:log.jsonl")["safety"]["fallbacks"] == len(lines)


def test_one_run_is_picked_from_a_comparison(greenwise, tmp_path):
    first = greenwise.json(
        "compare", *SHORT, "--controller=fixed", "--controller=random", "--seeds=2", "--out=out"
    )
    replay = ["compare", *SHORT, "--controller=replay:out", "--seeds=2"]
    assert "name one with replay.controller" in greenwise.error(*replay)
    (tmp_path / "c.json").write_text('{"replay": {"controller": "random"}}')
    assert (
        greenwise.json(*replay, "--config=c.json")["results"][0]["delay_s"] == first["results"][1]["delay_s"]
    )


def test_a_log_of_another_run_is_refused(greenwise):
    greenwise("run", *SHORT, "--controller=maxpressure", "--out=out")
    replay = ["run", "--controller=replay:out"]
    assert "no such run with seed 1" in greenwise.error(*replay, *SHORT, "--seed=1")
    assert "but this run asks" in greenwise.error(*replay, "grid:2x2")
    assert "it ends before" in greenwise.error(*replay, "grid:1x2@0", "--duration=410")
    (greenwise.folder / "empty").touch()
    assert "it holds no decisions" in greenwise.error("run", *SHORT, "--controller=replay:empty")
    assert "is indented" in greenwise.error("run", *SHORT, "--controller=replay:out/summary.json")
    assert "needs a decision log" in greenwise.error("run", *SHORT, "--controller=replay", status=2)
    assert "cannot be served" in greenwise.error(
        "serve", "grid:1x2", "--controller=replay:out", "--port=0", status=2
    )


def test_only_sound_answers_are_exported(greenwise, spoken, tmp_path):
    sound = [
        line for line in lines_of(spoken / "decisions.jsonl") if line["faithful"] and "override" not in line
    ]
    one = sound[0]
    wordless = {key: value for key, value in one.items() if key not in ("prompt", "answer")}
    faulty = [{**one, "fallback": True}, {**one, "faithful": False}, wordless]
    faulty.append({**one, "override": {"chosen": "ETWT", "reason": ""}})
    write_lines(tmp_path / "more.jsonl", [*faulty, {**one, "faithful": None, "answer": 'é"\n'}])
    write_lines(tmp_path / "sound.jsonl", sound)
    summary = greenwise.json("export", "sound.jsonl", "more.jsonl", "--out=data")
    assert summary["left_out"] == {"no_prompt": 1, "invalid": 1, "unfaithful": 1, "overridden": 1}
    assert summary == json.loads((tmp_path / "data/summary.json").read_text())
    assert lines_of(tmp_path / "data/chats.jsonl") == [
        {
            "messages": [
                {"role": "user", "content": line["prompt"]},
                {"role": "assistant", "content": line["answer"]},
            ]
        }
        for line in [*sound, {**one, "answer": 'é"\n'}]
    ]
    assert f"{len(sound)} chats are in" in greenwise("export", spoken, "--out=whole").stdout
    assert "data" in greenwise.error("export", spoken, "--out=data")


def test_a_log_is_read_as_windows_saves_it(greenwise, spoken, tmp_path):
    text = (spoken / "decisions.jsonl").read_text()
    (tmp_path / "log").write_bytes(("\ufeff" + text.replace("\n", "\r\n\r\n").rstrip()).encode())
    assert (
        greenwise.json("export", "log", "--out=a")["chats"]
        == greenwise.json("export", spoken, "--out=b")["chats"]
    )


@pytest.mark.parametrize(
    ("tail", "expected"),
    [
        ('{"version": 1, "scena', "line 2: not valid JSON"),
        ('{"version": 2}', "line 2: it has version 2"),
        ('{"version": 1}', 'line 2: this is no decision of `run` or `compare`: "scenario" is missing'),
        ("x" * (17 << 20), "line 2: it is over the limit of 16 MiB"),
    ],
    ids=["cut", "newer", "other", "long"],
)
def test_a_faulty_log_exports_nothing(greenwise, spoken, tmp_path, tail, expected):
    (tmp_path / "log").write_text((spoken / "decisions.jsonl").read_text().splitlines()[0] + "\n" + tail)
    assert expected in greenwise.error("export", "log", "--out=data")
    assert not list((tmp_path / "data").iterdir())


def test_a_rules_log_has_nothing_to_export(greenwise):
    greenwise("run", *SHORT, "--controller=fixed", "--out=out")
    assert "were not a language model's" in greenwise.error("export", "out", "--out=data")

"""compare under mpirun, and how a job starts and ends."""

import json
import os
import shutil
import signal
import time

import pytest
from chat_server import says
from mpirun import Job, needs_mpi
from training import contents

pytestmark = needs_mpi

QUICK = ["compare", "grid:1x1", "--duration=60", "--controller=fixed", "--controller=maxpressure"]


def without_timing(files):
    summary = json.loads(files["summary.json"], object_pairs_hook=list, parse_float=str)
    return files | {"summary.json": [pair for pair in summary if pair[0] != "timing"]}


@pytest.mark.parametrize(("ranks", "seeds", "threads"), [(2, 1, 1), (3, 2, 2)])
def test_ranks_give_the_bytes_of_one_process(greenwise, tmp_path, ranks, seeds, threads):
    names = ["fixed", "ddr", "critic", "dglight"] if ranks == 2 else ["fixed", "maxpressure"]
    args = ["compare", "grid:1x2", "grid:1x1", "--duration=330", f"--seeds={seeds}", "--baseline=fixed"]
    args += [f"--threads={threads}", "--ranker=thresholds"] if ranks == 2 else [f"--threads={threads}"]
    args += [f"--controller={name}" for name in names]
    alone = greenwise(*args, "--out=alone")
    job = Job(greenwise, ranks, *args, "--out=spread").finish()
    assert job.stdout == alone.stdout
    assert without_timing(contents(tmp_path / "spread")) == without_timing(contents(tmp_path / "alone"))
    assert job.others_wrote_nothing()


def test_each_run_is_made_once_and_ranks_may_outnumber_them(greenwise, server):
    server.script = lambda request: says("A")
    args = [
        "compare",
        "grid:1x1",
        "--duration=60",
        "--seeds=2",
        f"--controller=llm:http://{server.host}/v1#m",
    ]
    job = Job(
        greenwise,
        3,
        *args,
        "--json",
        before="unset OMP_NUM_THREADS; export GREENWISE_LLM_KEY=key-of-rank-$RANK",
    ).finish()
    askers = [request.headers["Authorization"][-1] for request in server.requests]
    summary = json.loads(job.stdout)
    first, second = (run["hosted"]["requests"] for run in summary["results"][0]["runs"])
    # Each rank tries the model once before the runs.
    assert [askers.count(rank) - 1 for rank in "012"] == [first, second, 0]
    assert summary["timing"]["ranks"] == 3
    assert summary["timing"]["threads"] == max(1, len(os.sched_getaffinity(0)) // 3)


def test_bad_usage_is_reported_once_with_its_status(greenwise):
    args = [*QUICK, "--controller=nothing"]
    assert Job(greenwise, 3, *args).error(status=2) + "\n" == greenwise.error(*args, status=2)


def test_an_error_on_one_rank_ends_the_job(greenwise, tmp_path):
    (tmp_path / "config.json").write_text("{}")
    message = Job(greenwise, 2, *QUICK, "--config=config.json").error()
    assert message.startswith("greenwise: rank 1 on ")
    assert "config.json" in message


def test_ranks_that_were_given_different_work_are_refused(greenwise, tmp_path):
    message = Job(greenwise, 2, *QUICK, before='set -- "$@" --seed=$RANK').error(status=2)
    assert "GREENWISE_MPI=0" in message
    own_config = """echo '{"run": {"seed": '$RANK'}}' > config.json"""
    assert (
        "settings are not rank 0's"
        in Job(greenwise, 2, *QUICK, "--config=config.json", before=own_config).error()
    )


def test_a_rank_that_hangs_is_lost(greenwise, server):
    server.script = lambda request: None
    args = ["compare", "grid:1x1", f"--controller=llm:http://{server.host}/v1#m"]
    job = Job(greenwise, 2, *args, env={"GREENWISE_MPI_SILENCE_S": "2"})
    while not server.requests and job.process.poll() is None:
        time.sleep(0.01)
    job.signal(1, signal.SIGSTOP)
    assert "rank 1 is lost" in job.error()


def test_another_command_runs_once(greenwise):
    args = ["run", "grid:1x1", "--duration=60", "--controller=fixed", "--out=out", "--json"]
    job = Job(greenwise, 2, *args).finish()
    assert json.loads(job.stdout)["trip_time_s"] > 0
    assert "rank 0 runs this alone" in job.stderr
    assert job.others_wrote_nothing()


@pytest.mark.parametrize("variable", ["OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"])
def test_only_several_ranks_need_the_module(greenwise, tmp_path, variable):
    greenwise.program = shutil.copy(greenwise.program, tmp_path)
    assert "greenwise-mpi.so is missing" in greenwise.error(*QUICK, env={variable: "2"})
    greenwise(*QUICK, env={variable: "1", "SLURM_NTASKS": "2"})
    greenwise(*QUICK, env={variable: "2", "GREENWISE_MPI": "0"})

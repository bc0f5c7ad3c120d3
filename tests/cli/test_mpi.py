"""compare under mpirun, and how a job starts and ends."""

import fcntl
import json
import os
import pty
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from chat_server import says
from mpirun import Job, needs_mpi
from training import contents

pytestmark = needs_mpi

MODELS = Path(__file__).parents[2] / "models"
IMPATIENT = {"GREENWISE_MPI_SILENCE_S": "2"}
QUICK = ["compare", "grid:1x1", "--duration=60", "--controller=fixed", "--controller=maxpressure"]


def without_timing(files):
    summary = json.loads(files["summary.json"], object_pairs_hook=list, parse_float=str)
    return files | {"summary.json": [pair for pair in summary if pair[0] != "timing"]}


@pytest.mark.parametrize(
    ("ranks", "options", "names"),
    [
        (2, "--seeds=1 --threads=1 --ranker=thresholds", "ddr critic dglight"),
        (3, "--seeds=2 --threads=2", "maxpressure"),
    ],
    ids=["models", "threads"],
)
def test_ranks_give_the_bytes_of_one_process(greenwise, tmp_path, ranks, options, names):
    args = ["compare", "grid:1x2", "grid:1x1", "--duration=330", "--controller=fixed", "--baseline=fixed"]
    args += options.split() + [f"--controller={name}" for name in names.split()]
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


@pytest.mark.parametrize(
    ("options", "model", "named"),
    [
        ("--controller=dglight:model", "dglight-field", "dglight"),
        ("--controller=ddr --ranker=model", "ranker", "the ranker"),
    ],
)
def test_ranks_whose_models_differ_are_refused(greenwise, tmp_path, options, model, named):
    for folder in (tmp_path, tmp_path / "rank1"):
        shutil.copytree(MODELS / model, folder / "model")
    with (tmp_path / "rank1/model/config.json").open("a") as config:
        config.write("\n")
    assert f"{named} is not the same as on rank 0" in Job(greenwise, 2, *QUICK, *options.split()).error()


def test_a_rank_that_hangs_is_lost(greenwise, server):
    server.script = lambda request: None
    args = ["compare", "grid:1x1", f"--controller=llm:http://{server.host}/v1#m"]
    job = Job(greenwise, 2, *args, env=IMPATIENT)
    job.signal(1, signal.SIGSTOP, when=lambda: server.requests)
    assert "rank 1 is lost" in job.error()


def test_a_rank_that_hangs_after_its_work_is_lost(greenwise, tmp_path):
    """A full pipe keeps rank 0 printing while rank 1, which has said that it is done, is stopped."""
    os.mkfifo(tmp_path / "pipe")
    with (tmp_path / "pipe").open("r+b", buffering=0) as pipe:
        size = pipe.write(bytes(fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ)))
        job = Job(greenwise, 2, *QUICK, "--out=out", before="[ $RANK = 1 ] || exec >pipe", env=IMPATIENT)
        job.signal(1, signal.SIGSTOP, when=(tmp_path / "out/summary.json").exists)
        pipe.read(size)
        assert " is lost" in job.error()


def test_ranks_leave_no_message_for_ucx_to_warn_of(greenwise):
    """Clusters use UCX, which warns on stdout."""
    ucx = {"OMPI_MCA_pml": "ucx,ob1", "OMPI_MCA_pml_ucx_tls": "any", "OMPI_MCA_pml_ucx_devices": "any"}
    job = Job(greenwise, 3, *QUICK, env=ucx | {"UCX_TLS": "self,sm"}).finish()
    assert job.stdout == greenwise(*QUICK).stdout


def test_another_command_runs_once(greenwise):
    args = ["run", "grid:1x1", "--duration=60", "--controller=fixed", "--out=out", "--json"]
    job = Job(greenwise, 2, *args).finish()
    assert json.loads(job.stdout)["trip_time_s"] > 0
    assert "rank 0 runs this alone" in job.stderr
    assert job.others_wrote_nothing()


@pytest.mark.parametrize("variable", ["OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"])
def test_only_several_ranks_need_the_module(greenwise, tmp_path, variable):
    greenwise.program = shutil.copy(greenwise.program, tmp_path)
    message = greenwise.error(*QUICK, env={variable: "2"})
    assert "greenwise-mpi.so is missing" in message
    assert "GREENWISE_MPI=0" in message
    greenwise(*QUICK, env={variable: "1", "SLURM_NTASKS": "2"})
    greenwise(*QUICK, env={variable: "2", "GREENWISE_MPI": "0"})


@pytest.mark.parametrize(("on_terminal", "status"), [(True, 0), (False, 1)])
def test_a_command_typed_in_the_shell_of_srun_is_no_rank(greenwise, tmp_path, on_terminal, status):
    """Without a terminal it is a task that was started from that shell, and so needs the module."""
    controller, terminal = pty.openpty()
    result = subprocess.run(
        [shutil.copy(greenwise.program, tmp_path), "--version"],
        env=os.environ | {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PTY_PORT": "1"},
        preexec_fn=(lambda: os.login_tty(terminal)) if on_terminal else os.setsid,
        check=False,
    )
    os.close(controller)
    os.close(terminal)
    assert result.returncode == status

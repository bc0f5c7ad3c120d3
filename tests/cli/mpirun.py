"""Runs the program under Open MPI's mpirun, on this machine's shared memory and loopback interface."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

MODULE = Path(os.environ["GREENWISE"]).resolve().with_name("greenwise-mpi.so")
MPIRUN = shutil.which("mpirun") or shutil.which("mpirun", path=Path(__file__).parents[2] / ".deps/bin")
LOCAL = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_plm": "isolated",
}
ENTER_FOLDER = "RANK=$OMPI_COMM_WORLD_RANK; echo $$ > pid$RANK; [ $RANK = 0 ] || cd rank$RANK"

needs_mpi = pytest.mark.skipif(not MODULE.exists(), reason="built without MPI")


class Job:
    """Rank 0 runs in the test's folder. Each other has its own, as if they shared no disk."""

    def __init__(self, greenwise, count, *args, before="", env=None):
        """`before` is a shell command that each rank runs first, with its number in $RANK."""
        self.folders = [greenwise.folder, *(greenwise.folder / f"rank{rank}" for rank in range(1, count))]
        for folder in self.folders:
            folder.mkdir(exist_ok=True)
        script = f'{ENTER_FOLDER}\n{before}\nexec "$@"'
        mpirun = [MPIRUN, "--oversubscribe", "--bind-to", "none", "-n", str(count)]
        self.process = subprocess.Popen(
            [*mpirun, "sh", "-c", script, "sh", greenwise.program, *args],
            cwd=greenwise.folder,
            env={**os.environ, **LOCAL, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def signal(self, rank, number, when):
        while not when() and self.process.poll() is None:
            time.sleep(0.001)
        os.kill(int((self.folders[0] / f"pid{rank}").read_text()), number)

    def finish(self, status=0):
        try:
            self.stdout, self.stderr = self.process.communicate(timeout=300)
        finally:
            self.process.terminate()
        assert self.process.returncode == status, self.stderr
        return self

    def error(self, status=1):
        """The job's one message, among mpirun's own."""
        self.finish(status)
        assert not self.stdout
        lines = self.stderr.replace("\0", "").splitlines()  # Open MPI 5 ends a notice with a NUL
        messages = [line for line in lines if line.startswith("greenwise: ")]
        assert len(messages) == 1, self.stderr
        return messages[0]

    def others_wrote_nothing(self):
        return not any(path for folder in self.folders[1:] for path in folder.iterdir())

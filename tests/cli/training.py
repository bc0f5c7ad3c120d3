"""What the tests of every training method share."""

import resource
import subprocess
import time


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def train_on_a_full_disk(greenwise, args, limit_bytes):
    result = subprocess.run(
        [greenwise.program, *args],
        cwd=greenwise.folder,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit_bytes, limit_bytes)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 1
    return result.stderr


def resume_until_killed(greenwise, args, log, line_count):
    """Trains with --resume, and kills the run once `log` has that many lines."""
    with subprocess.Popen([greenwise.program, *args, "--resume"], cwd=greenwise.folder) as process:
        while process.poll() is None and not (log.exists() and log.read_text().count("\n") >= line_count):
            time.sleep(0.0005)
        process.kill()
    assert process.returncode == -9

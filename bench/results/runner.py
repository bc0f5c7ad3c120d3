"""Runs the cells that the cache lacks, several at a time. Other runners may be working on the same cache."""

import os
import signal
import sys
import time
from collections.abc import Iterable

from .cache import Cache, is_done, try_lock
from .cells import Cell, in_running_order
from .job import Job

POLL_S = 0.5  # while a cell is locked by another


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class Runner:
    def __init__(self, cache: Cache, cells: Iterable[Cell], job_count: int, threads: int) -> None:
        self.cache, self.job_count, self.threads = cache, job_count, threads
        self.waiting = in_running_order(cells)
        self.jobs: dict[int, Job] = {}  # by process id
        self.failed: list[Cell] = []

    def start_jobs(self) -> bool:
        """Returns whether a free place is waiting for a cell that another holds."""
        held_elsewhere = False
        for cell in list(self.waiting):
            if len(self.jobs) == self.job_count:
                return False
            folder = self.cache.folder(cell)
            if not folder:
                continue
            lock = try_lock(folder)
            if not lock:
                held_elsewhere = True
                continue
            self.waiting.remove(cell)
            if is_done(folder):
                lock.close()
                continue
            job = Job(cell, folder, lock, self.cache, self.threads)
            self.jobs[job.process.pid] = job
            say(f"started   {cell.name}")
        return held_elsewhere

    def finish(self, job: Job) -> None:
        problem = job.finish()
        if problem:
            self.failed.append(job.cell)
            say(f"FAILED    {job.cell.name}: {problem} (in {job.folder})")
        else:
            say(f"finished  {job.cell.name} in {job.cpu_s:.1f} CPU s; {len(self.waiting)} cells wait")

    def await_a_job(self, polling: bool) -> None:
        flags = os.WEXITED | os.WNOWAIT | (os.WNOHANG if polling else 0)
        ended = os.waitid(os.P_ALL, 0, flags) if self.jobs else None
        if ended:
            self.finish(self.jobs.pop(ended.si_pid))
        else:
            time.sleep(POLL_S)

    def run(self) -> bool:
        """Returns whether every cell is now in the cache. A failure stops only the cells that need it."""
        try:
            while (polling := self.start_jobs()) or self.jobs:
                self.await_a_job(polling)
        finally:
            for process_id, job in self.jobs.items():
                os.kill(process_id, signal.SIGTERM)
                job.finish()
        for cell in self.failed:
            say(f"failed: {cell.name}")
        if self.waiting:
            say(f"{len(self.waiting)} cells have no model to run, such as {self.waiting[0].name}")
        return not self.failed and not self.waiting

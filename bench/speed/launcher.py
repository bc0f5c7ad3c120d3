"""Runs a command, and writes its time and peak memory to a descriptor.

Linux starts a child's peak at its parent's, so the benchmark, which can grow large, never starts one itself.
"""

import os
import sys
import time

start_s = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
os.write(int(sys.argv[1]), f"{time.perf_counter() - start_s} {usage.ru_maxrss / 1024}".encode())
sys.exit(os.waitstatus_to_exitcode(status))

"""Samples from /proc the memory of each rank, with all the processes that belong to it."""

import os
import re
import subprocess
import time
from collections import defaultdict
from pathlib import Path

from .errors import BenchError

SAMPLE_PERIOD_S = 0.004


def read_proc(pid: int, name: str) -> bytes:
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes()
    except OSError:  # it has just ended
        return b""


def children_by_parent() -> dict[int, list[int]]:
    children = defaultdict(list)
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        if fields := read_proc(pid, "stat").rpartition(b")")[2].split():
            children[int(fields[1])].append(pid)
    return children


def own_bytes(pid: int) -> int:
    """Private and shared-memory pages. Those who map a page share it, so a ring counts once."""
    sizes = re.findall(rb"^Pss_(?:Anon|Shmem): +(\d+) kB", read_proc(pid, "smaps_rollup"), re.M)
    return 1024 * sum(map(int, sizes))


def tree_bytes(pid: int, children: dict[int, list[int]]) -> int:
    # The parent first: read after its child's end, it would count the child's share again.
    return own_bytes(pid) + sum(tree_bytes(child, children) for child in children.get(pid, []))


def peak_of_largest_rank(mpirun: subprocess.Popen[bytes]) -> int:
    """Watches until the job ends. Each child of mpirun is a rank."""
    if not own_bytes(os.getpid()):
        raise BenchError("measuring memory needs Pss_Anon in /proc/PID/smaps_rollup (Linux 5.3)")
    peak = 0
    while mpirun.poll() is None:
        children = children_by_parent()
        for rank in children.get(mpirun.pid, []):
            peak = max(peak, tree_bytes(rank, children))
        time.sleep(SAMPLE_PERIOD_S)
    return peak

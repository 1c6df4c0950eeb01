"""Runs one MPI job and times it."""

import os
import re
import resource
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from .errors import BenchError, failure
from .process_memory import peak_of_largest_rank

RANKS = 2
MPIRUN = ["mpirun", "-n", str(RANKS), "--bind-to", "core", "--timeout", "900"]
ENVIRONMENT_DEFAULTS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    # Shared memory only: probing for networks makes the start slow and uneven.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMP_NUM_THREADS": "1",
}


@dataclass(frozen=True)
class Job:
    wall_s: float
    cpu_s: float  # of mpirun and everything under it
    peak_bytes: int  # 0 unless memory was watched
    output: str

    def result(self, name: str) -> float:
        found = re.search(rf"result {name} (\S+)", self.output)
        if not found:
            raise BenchError(f"the job did not print its {name}:\n{self.output[-2000:]}")
        return float(found[1])


def cpu_of_ended_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_job(rank_command: list[str], folder: Path, watch_memory: bool) -> Job:
    command = MPIRUN + rank_command
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        cpu_before = cpu_of_ended_children()
        start = time.perf_counter()
        with subprocess.Popen(
            command,
            cwd=folder,
            env=ENVIRONMENT_DEFAULTS | dict(os.environ),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        ) as mpirun:
            try:
                peak_bytes = peak_of_largest_rank(mpirun) if watch_memory else 0
                mpirun.wait()
            finally:
                mpirun.terminate()  # does nothing unless we were interrupted
        wall_s = time.perf_counter() - start
        log.seek(0)
        job = Job(wall_s, cpu_of_ended_children() - cpu_before, peak_bytes, log.read())
    if mpirun.returncode != 0:
        raise failure(command, mpirun.returncode, job.output)
    return job

"""What commands cost, as the kernel counts it."""

import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from ..errors import failure
from ..jobs import ENVIRONMENT_DEFAULTS

Command = list[str | Path]


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_bytes: int  # resident, mapped files included, of the largest process


def cost_of(*commands: Command) -> Cost:
    """Runs them all at once."""
    os.sync()  # so that none pays for what an earlier one wrote
    environment = ENVIRONMENT_DEFAULTS | dict(os.environ)
    cpu_s, peak_bytes = 0.0, 0
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        start = time.perf_counter()
        processes = [
            subprocess.Popen(command, env=environment, stdout=log, stderr=log)
            for command in commands
        ]
        try:
            for command, process in zip(commands, processes):
                _, status, usage = os.wait4(process.pid, 0)
                process.returncode = os.waitstatus_to_exitcode(status)
                if process.returncode != 0:
                    log.seek(0)
                    raise failure(list(map(str, command)), process.returncode, log.read())
                cpu_s += usage.ru_utime + usage.ru_stime
                peak_bytes = max(peak_bytes, 1024 * usage.ru_maxrss)
        finally:
            for process in processes:
                process.terminate()  # does nothing unless one has failed
        return Cost(time.perf_counter() - start, cpu_s, peak_bytes)

"""What ends the benchmark. A missed target does not."""

import shlex
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class BenchError(Exception):
    """A measurement could not be made, or would mean nothing."""


@contextmanager
def ending_with_a_message() -> Iterator[None]:
    # As an exception it ends the jobs and removes their files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except (BenchError, OSError) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit("bench: interrupted")


def output_of(*command: str | Path, timeout_s: float | None = None) -> str:
    words = [str(word) for word in command]
    try:
        done = subprocess.run(
            words, capture_output=True, text=True, errors="replace", check=False, timeout=timeout_s
        )
    except subprocess.TimeoutExpired:
        raise BenchError(f"{shlex.join(words)} did not end in time") from None
    if done.returncode != 0:
        raise failure(words, done.returncode, done.stderr)
    return done.stdout


def failure(command: list[str], status: int, output: str) -> BenchError:
    return BenchError(f"{shlex.join(command)} ended with status {status}:\n{output[-2000:]}")

"""What the tests that need a GPU share."""

import os
import shutil
from pathlib import Path

import pytest
from harness import run

HAS_GPU = shutil.which("nvidia-smi") and run("nvidia-smi", "-L", status=None).stdout.count("UUID")
live_only = pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")


def keep_recording(directory, name, stdout):
    """Puts the program's output beside its run, and copies both to where fixtures are wanted."""
    (directory / "stdout.txt").write_text(stdout)
    if keep := os.environ.get("TCMPI_KEEP_RECORDINGS"):
        without = shutil.ignore_patterns("timeline.h5", ".*")
        shutil.copytree(directory, Path(keep) / f"gpu-{name}", ignore=without)

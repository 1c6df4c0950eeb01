"""A Slurm cluster of three nodes on loopback, as scripts/slurm starts it."""

import json
import os
import shutil
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import ROOT, TCMPI, run

SCRIPT = ROOT / "scripts" / "slurm"
JOBS = ROOT / "jobs"


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def calls_so_far(directory):
    """Of a job that may not have written anything yet."""
    text = run(TCMPI, "report", directory, "--json", status=None).stdout
    return {row["name"]: row["calls"] for row in (text and json.loads(text)["mpi_calls"]) or []}


class Cluster:
    def __init__(self, exports):
        self.env = dict(line.removeprefix("export ").split("=", 1) for line in exports.splitlines())
        self.scratch = self.env["NODE_SCRATCH"]

    def run(self, *command, env=None, **options):
        return run(*command, env={**self.env, "TCMPI": str(TCMPI), **(env or {})}, **options)

    def submit(self, *words, **options):
        """The job's id."""
        return self.run("sbatch", "--parsable", *words, **options).stdout.strip()

    def wait_for(self, job):
        """How it has ended: its state, and its exit status."""
        wait_until(lambda: not self.run("squeue", "--noheader", "--jobs", job).stdout)
        fields = self.run("scontrol", "--oneliner", "show", "job", job).stdout.split()
        shown = dict(field.split("=", 1) for field in fields if "=" in field)
        return shown["JobState"], int(shown["ExitCode"].split(":")[0])

    def batch(self, *words, status=0, cwd, **options):
        """Runs a job to its end, and returns its id and its output."""
        job = self.submit(*words, cwd=cwd, **options)
        ending = self.wait_for(job)
        output = (cwd / f"slurm-{job}.out").read_text()
        assert ending == ("FAILED" if status else "COMPLETED", status), output
        return job, output

    def left_in(self, directory):
        """What all nodes have below that directory of their own disks."""
        look = 'test ! -d "$0" || find "$0" -mindepth 1'
        return self.run("srun", "-N3", "sh", "-c", look, directory).stdout.split()


@contextmanager
def started_cluster():
    if os.geteuid() != 0 or not all(map(shutil.which, ["munged", "slurmctld", "slurmd"])):
        pytest.skip("needs root and Slurm")
    if run("unshare", "--uts", "--mount", "true", status=None).returncode != 0:
        pytest.skip("needs namespaces, to give each node its own name and disk")
    with tempfile.TemporaryDirectory(dir="/tmp") as parent:  # a socket's path must be short
        home = Path(parent) / "slurm"
        exports = run(SCRIPT, "start", home).stdout
        try:
            yield Cluster(exports)
        finally:
            run(SCRIPT, "stop", home)

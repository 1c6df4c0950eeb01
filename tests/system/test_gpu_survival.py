"""GPU jobs that were killed or that hung, in recorded runs and in live ones."""

import json
import sys
import time

import pytest
from files import end
from gpu import NCCL_ON_ONE_HOST, gpu_runs, need_python_module
from harness import ROOT, TCMPI, mpirun, program, warnings
from unfinished import running, status, wait_for


def status_of_hang(directory):
    """Once ranks have waited for an allreduce for two seconds, and all are at rest."""

    def hung():
        result = status(directory)
        named = result and any(row["function"] == "ncclAllReduce" for row in result["findings"])
        return named and all((row["lasted_ns"] or 0) > 2e9 for row in result["ranks"]) and result

    return json.dumps(wait_for(hung, 90))


def record_live(name, directory):
    """What it keeps beside a hung run is its status at the time."""
    tcmpi = [TCMPI, "-o", directory]
    if name.startswith("killed-"):
        command = [*mpirun(1), *tcmpi, program("gpu_endings"), name.removeprefix("killed-")]
        with running(directory.parent, *command) as process:
            assert process.stdout.readline() == "ready\n"
            time.sleep(1)
        return ""
    if name == "ddp-hang":
        need_python_module("torch")
        torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", 2]
        command = [*tcmpi, *torchrun, ROOT / "tests" / "programs" / "ddp_hang.py"]
    else:
        command = [*mpirun(3), *tcmpi, program("nccl_hang")]
    with running(directory.parent, *command, env=NCCL_ON_ONE_HOST):
        return status_of_hang(directory)


runs = gpu_runs(record_live, version=4)


@pytest.mark.parametrize("manner", ["idle", "busy", "stuck"])
def test_no_kernel_is_missing_before_the_time_that_the_report_names(runs, manner):
    recording = runs(f"killed-{manner}")
    until = recording.report["ranks"][0]["gpu_whole_until_ns"]
    barriers = [row for row in recording.timeline["mpi_call"] if row["function"] == "MPI_Barrier"]
    finished = sum(row["start"] < until for row in barriers)
    assert sum(end(row) <= until for row in recording.timeline["kernel"]) >= finished > 500
    assert "they are whole until" in warnings(recording.report)


def test_the_cuda_call_that_a_killed_rank_was_in_is_named(runs):
    assert runs("killed-stuck").report["ranks"][0]["ended_in"] == "cudaEventSynchronize"


@pytest.mark.parametrize("when", ["hanging", "killed"])
def test_a_rank_that_skips_an_allreduce_is_named(runs, when):
    recording = runs("nccl-hang")
    result = json.loads(recording.stdout) if when == "hanging" else status(recording.directory)
    assert result["job"]["live"] or when == "killed"
    first = result["findings"][0]
    assert (first["id"], first["hang"]) == ("not_arrived", "likely")
    assert (first["ranks"], first["waiting"]) == ([1], [0, 2])
    assert "ncclAllReduce, collective 5 on an NCCL communicator of 3 ranks" in first["message"]
    groups = [(row["ranks"], row["function"]) for row in result["groups"]]
    assert groups == [([1], "MPI_Barrier"), ([0, 2], "cudaStreamSynchronize")]


@pytest.mark.parametrize("when", ["hanging", "killed"])
def test_a_worker_of_pytorch_that_has_not_come_to_an_allreduce_is_named(runs, when):
    recording = runs("ddp-hang")
    result = json.loads(recording.stdout) if when == "hanging" else status(recording.directory)
    first = result["findings"][0]
    assert (first["id"], first["ranks"], first["waiting"]) == ("not_arrived", [1], [0])
    assert [row["doing"] for row in result["ranks"]] == ["in_gpu_call", "outside"]

"""Records the case studies of examples/ and the planted faults of gpu_faults.cu.

A run's name is `case-PROGRAM-VARIANT`, `fault-SCENARIO-planted|healthy` or `torch-fault-NAME`.
"""

import sys

import pytest
from gpu import need_python_module
from harness import BUILD, OWN_NCCL_HOST, ROOT, TCMPI, mpirun, program, run

# The slowest variant comes first.
CASES = {
    "lstm": ["small", "combined", "streams", "fused"],
    "jacobi": ["copying", "resident"],
    "training": ["serial", "prefetched"],
    "gemm": ["fp32", "unaligned", "aligned"],
}

FAULTS = [
    "pageable_copies",
    "blocking_copies",
    "synchronisation",
    "one_stream",
    "default_stream",
    "tiny_kernels",
    "small_grids",
    "slow_kernel",
]

# The kernel relax takes three times as long where these are planted.
REPLAYS = ["full_queue", "queries", "graph", "helper_thread"]

# Left to itself, mpirun would keep all of a single rank's threads on one core.
ONE_RANK = [*mpirun(1), "--bind-to", "none"]


def case_study(name, variant):
    """The launcher and the command."""
    path = BUILD / "bin" / name
    if not path.exists():
        pytest.skip(f"{name} was not built, for want of the CUDA toolkit or cuBLAS")
    return ONE_RANK, [path, variant]


def fault(scenario, state):
    """The launcher and the command."""
    command = [program("gpu_faults"), scenario, state]
    if scenario != "slow_kernel":
        return ONE_RANK, command
    program("nccl_workload")  # built only with NCCL, as this scenario is
    return [*mpirun(3), *OWN_NCCL_HOST], command


def record_live(name, directory):
    if name.startswith("torch-"):
        need_python_module("torch")
        script = ROOT / "tests" / "programs" / "torch_faults.py"
        fault_name = name.removeprefix("torch-fault-")
        return run(TCMPI, "-o", directory, sys.executable, script, fault_name).stdout
    kind, subject, variant = name.split("-")
    launcher, command = {"case": case_study, "fault": fault}[kind](subject, variant)
    return run(*launcher, TCMPI, "-o", directory, *command).stdout

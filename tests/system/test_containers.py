"""Ranks in the namespaces that container runtimes make, with tcmpi inside or outside them."""

import pytest
from harness import TCMPI, calls, program, report, run, warnings
from mpis import each_mpi

# As under Apptainer, each rank has its own parent that stays outside, and cannot be looked into.
CONTAINER = ["sh", "-c", '"$@"; exit $?', "sh", "unshare", "--user", "--map-root-user", "--mount"]
OWN_PIDS = ["--pid", "--fork", "--mount-proc"]
# MPI's ways into another rank's memory end at a user namespace.
APART = {"UCX_TLS": "tcp,self", "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "tcp,self"}
APART |= {"OMPI_MCA_btl_tcp_if_include": "lo", "UCX_NET_DEVICES": "lo"}


@pytest.fixture(autouse=True)
def _needs_namespaces():
    if run(*CONTAINER, *OWN_PIDS, "true", status=None).returncode != 0:
        pytest.skip("user namespaces are not allowed here")


@each_mpi
@pytest.mark.parametrize(
    "words",
    [[*CONTAINER, TCMPI], [TCMPI, *CONTAINER], [*CONTAINER, *OWN_PIDS, TCMPI]],
    ids=["inside", "outside", "as-init"],
)
def test_ranks_in_containers_make_one_run(mpi, words, tmp_path):
    mpi.run(2, *words, mpi.build("ring.c"), cwd=tmp_path, env=APART)
    (directory,) = tmp_path.iterdir()
    result = report(directory)
    assert result["run"]["complete"], warnings(result)
    assert calls(result)["MPI_Sendrecv"] == 2 * 7
    assert result["messages"] == {"matched": 2 * 7, "unmatched": 0, "backwards": 0}


def test_a_program_with_a_network_of_its_own_runs_and_says_that_it_is_not_recorded(tmp_path):
    job = run(TCMPI, "-o", tmp_path, *CONTAINER, "--net", program("pretend_nccl"), 1, 0)
    assert "cannot reach the tcmpi process" in job.stderr
    assert "runs on unrecorded" in job.stderr
    assert not report(tmp_path)["nccl"]

"""`tcmpi status` names planted hangs while they last, and accuses no job that is only slow."""

import random
import re
import shutil
import sys

import pytest
from harness import FIXTURES, ROOT, SOLVER, TCMPI, finish, mpirun, program, record, run
from mpis import ALL
from unfinished import kill_all, running, settled_status, status, wait_for

RANKS = 4

# The calls in which the ranks come to rest; then the first finding's id, hang and ranks, and a part
# of its message.
PLANTED = {
    "ring": (
        "Recv Barrier",
        ("deadlock", "certain", [0, 1, 2]),
        "rank 2 waits in MPI_Recv for a message with tag 7 from rank 0.",
    ),
    "threads_ring": ("Recv Barrier", ("deadlock", "likely", [0, 1, 2]), "unless a further thread"),
    "large_sends": (
        "Send Barrier",
        ("deadlock", "certain", [0, 1]),
        "rank 0 waits in MPI_Send for rank 1 to receive its message with tag 3",
    ),
    "wrong_tag": (
        "Recv Barrier",
        ("deadlock", "certain", [1, 3]),
        "tag 5 on a communicator of 2 ranks from rank 1 (which has sent one with tag 6)",
    ),
    "wait_all": ("Waitall Barrier", ("deadlock", "certain", [0, 1]), "in MPI_Waitall"),
    "second_receive": (
        "Wait Barrier",
        ("deadlock", "certain", [0, 1]),
        "in MPI_Wait for a message",
    ),
    "anyone": ("Recv", ("deadlock", "certain", [0]), "from any rank, and none can send one"),
    "polling": ("Test", ("cycle", "unproven", [0, 1]), "may be at work between its polls"),
    "skip_to_finalize": (
        "Barrier Finalize",
        ("not_arrived", "likely", [2]),
        "Rank 2 never arrived at MPI_Barrier, collective 11 on MPI_COMM_WORLD, which ranks 0-1,3",
    ),
    "skip_to_another": (
        "Barrier Allreduce",
        ("mismatch", "certain", [2]),
        "ranks 0-1,3 called MPI_Barrier; rank 2 called MPI_Allreduce",
    ),
    "skip_to_receive": (
        "Wait Recv",
        ("not_arrived", "certain", [2]),
        "Rank 2 never arrived at MPI_Ibarrier, collective 1 on a communicator of 2 ranks",
    ),
    "wrong_root": ("Bcast", ("mismatch", "certain", [0]), "rank 0 called MPI_Bcast with root 1"),
    "peer_has_finished": (
        "Recv Finalize",
        ("no_partner", "likely", [3]),
        "a message with tag 9 from rank 3. Rank 3 is in MPI_Finalize.",
    ),
    "slow_rank": (
        "Recv Barrier",
        ("no_partner", "unproven", [1]),
        "Rank 1 is outside MPI after MPI_Barrier.",
    ),
    "slow_sender_to_anyone": ("Recv Comm_size", ("no_partner", "unproven", [0]), "from rank 0"),
    "slow_beside_buffered_send": (
        "Waitall Recv Comm_size",
        ("no_partner", "unproven", [2]),
        "Rank 2 is outside MPI after MPI_Comm_size.",
    ),
}
UNDER_EACH_MPI = ("ring", "wait_all", "skip_to_finalize")


def first_finding(result):
    return tuple(result["findings"][0][key] for key in ("id", "hang", "ranks"))


def at_rest(directory, scenario):
    functions = [f"MPI_{name}" for name in PLANTED[scenario][0].split()]
    return settled_status(directory, RANKS, functions)


def hung_job(tmp_path, scenario, *options):
    command = [TCMPI, "-o", tmp_path / "run", *options, program("hangs"), scenario]
    return running(tmp_path, *mpirun(RANKS), *command)


def assert_is_named(result, scenario):
    _, expected, phrase = PLANTED[scenario]
    assert first_finding(result) == expected, result["findings"]
    assert phrase in result["job"]["verdict"]
    assert result["job"]["hang"] == expected[1]


@pytest.mark.parametrize("scenario", PLANTED)
def test_a_planted_wait_is_named_while_it_lasts(tmp_path, scenario):
    with hung_job(tmp_path, scenario):
        result = at_rest(tmp_path / "run", scenario)
    assert result["job"]["live"]
    assert_is_named(result, scenario)


@pytest.mark.parametrize("mpi", ALL[1:], ids=lambda mpi: mpi.name)
@pytest.mark.parametrize("scenario", UNDER_EACH_MPI)
def test_it_is_named_under_the_other_mpis_too(tmp_path, mpi, scenario):
    command = [*mpi.launch(RANKS), TCMPI, "-o", tmp_path / "run", mpi.build("hangs.cpp"), scenario]
    with running(tmp_path, *command, env=mpi.env):
        assert_is_named(at_rest(tmp_path / "run", scenario), scenario)


@pytest.mark.parametrize(
    ("options", "hang"), [(["--summary"], "certain"), (["--start-paused"], "likely")]
)
def test_a_deadlock_is_named_where_no_events_are_kept(tmp_path, options, hang):
    with hung_job(tmp_path, "ring", *options):
        assert first_finding(at_rest(tmp_path / "run", "ring")) == ("deadlock", hang, [0, 1, 2])


def test_journals_in_this_hosts_scratch_are_found(tmp_path):
    with hung_job(tmp_path, "ring", "--scratch", tmp_path / "scratch"):
        assert_is_named(at_rest(tmp_path / "run", "ring"), "ring")


def test_a_deadlock_of_mpi4py_is_named(tmp_path):
    pytest.importorskip("mpi4py")
    code = "from mpi4py.MPI import COMM_WORLD as world; world.recv(source=1 - world.rank)"
    with running(tmp_path, *mpirun(2), TCMPI, "-o", tmp_path / "run", sys.executable, "-c", code):
        result = settled_status(tmp_path / "run", 2, ["MPI_Mprobe"])
    assert first_finding(result) == ("deadlock", "likely", [0, 1])


@pytest.fixture(scope="module")
def killed_ring(tmp_path_factory):
    tmp_path = tmp_path_factory.mktemp("ring")
    with hung_job(tmp_path, "ring") as process:
        at_rest(tmp_path / "run", "ring")
        kill_all(process)
    return tmp_path / "run"


def test_a_killed_job_is_explained_before_and_after_a_merge(killed_ring, tmp_path):
    directory = shutil.copytree(killed_ring, tmp_path / "run", symlinks=True)
    before = sorted(directory.iterdir())
    from_journals = status(directory, "--after", "1s")
    assert sorted(directory.iterdir()) == before
    assert_is_named(from_journals, "ring")
    assert from_journals["findings"][0]["waiting"] == [0, 1, 2, 3]
    assert not from_journals["job"]["live"]
    run(TCMPI, "merge", directory)
    assert status(directory, "--after", "1s")["findings"] == from_journals["findings"]


def test_a_job_that_was_asked_to_end_is_explained_too(tmp_path):
    with hung_job(tmp_path, "ring") as process:
        at_rest(tmp_path / "run", "ring")
        process.terminate()
        finish(process, None)
    assert_is_named(status(tmp_path / "run", "--after", "1s"), "ring")


def test_ranks_are_grouped_by_call_and_line(killed_ring):
    barrier, receive = status(killed_ring)["groups"]
    assert (barrier["ranks"], barrier["function"]) == ([3], "MPI_Barrier")
    assert (receive["ranks"], receive["function"]) == ([0, 1, 2], "MPI_Recv")
    lines = (ROOT / "tests" / "programs" / "hangs.cpp").read_text().splitlines()
    (line,) = [number for number, text in enumerate(lines, 1) if "receive that hangs" in text]
    assert re.match(rf"hangs\.cpp:{line} in |hangs\+0x", receive["place"])
    text = run(TCMPI, "status", killed_ring, "--after", "1s").stdout
    assert "Deadlock: rank 0 waits in MPI_Recv" in text
    assert re.search(r"0-2 +3 +killed +in MPI_Recv", text)


def test_every_key_is_documented(killed_ring):
    document = (ROOT / "docs" / "status.md").read_text()
    result = status(killed_ring, "--after", "1s")
    for table in result.keys() - {"why_empty"}:
        (line,) = re.findall(rf"^\| `{table}(?:\[\])?` .*", document, re.MULTILINE)
        for key in result[table] if table == "job" else result[table][0]:
            assert f"`{key}`" in line


def test_damaged_journals_give_a_warning_and_no_false_deadlock(killed_ring, tmp_path):
    seeded = random.Random(1)
    for trial in range(24):
        directory = shutil.copytree(killed_ring, tmp_path / str(trial), symlinks=True)
        (path,) = directory.glob("rank-1.*.journal")
        content = bytearray(path.read_bytes())
        if trial % 2:
            content[seeded.randrange(len(content) - 200, len(content))] ^= 1 << seeded.randrange(8)
        else:
            del content[seeded.randrange(len(content)) if trial else 0 :]
        path.write_bytes(content)
        result = status(directory, "--after", "1s")
        assert "rank 1: " in "\n".join(result["job"]["warnings"])
        assert result["job"]["hang"] == "unproven"


def test_a_healthy_job_is_never_accused(tmp_path):
    with hung_job(tmp_path, "healthy"):
        wait_for(lambda: (status(tmp_path / "run") or {"job": {}})["job"].get("ranks_present") == 4)
        for _ in range(40):
            result = status(tmp_path / "run", "--after", "0.5s")
            assert result["job"]["live"]
            assert {row["id"] for row in result["findings"]} <= {"not_arrived", "no_partner"}
            assert result["job"]["hang"] in ("none", "unproven")


def test_a_rank_that_does_not_start_mpi_is_named(tmp_path):
    script = '[ "$OMPI_COMM_WORLD_RANK" = 1 ] && exec sleep 600; exec "$@"'
    command = [TCMPI, "-o", tmp_path / "run", "sh", "-c", script, "sh", program("hangs"), "ring"]
    with running(tmp_path, *mpirun(2), *command):
        result = settled_status(tmp_path / "run", 1, ["MPI_Init_thread"])
    assert first_finding(result) == ("not_arrived", "unproven", [1])


def test_a_worker_that_ends_before_an_nccl_collective_is_named(tmp_path):
    script = """
        RANK=1 "$@" skip 1
        RANK=0 "$@" skip 0
    """
    env = {"WORLD_SIZE": "2", "MASTER_ADDR": "localhost"}
    command = [TCMPI, "-o", tmp_path / "run", "sh", "-c", script, "sh", program("nccl_corners")]
    with running(tmp_path, *command, env=env):
        result = wait_for(
            lambda: (
                (found := status(tmp_path / "run", "--after", "0.5s"))
                and found["job"]["hang"] == "certain"
                and found
            )
        )
    (finding,) = [row for row in result["findings"] if row["id"] == "not_arrived"]
    assert (finding["ranks"], finding["waiting"]) == ([1], [0])
    assert "ncclAllReduce, collective 4 on an NCCL communicator of 2 ranks" in finding["message"]


def test_a_finished_job_and_one_of_an_earlier_format_say_so(tmp_path):
    record(tmp_path, 2, SOLVER, "--cpu", "--size", 64, "--iterations", 5)
    assert status(tmp_path)["job"]["verdict"] == "Every rank has finished."
    for name in ("format-1/killed", "format-3/killed"):
        assert "does not say where it was" in status(FIXTURES / name)["job"]["warnings"][0]


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        ([], 2, "RUN is required"),
        (["."], 1, "holds no rank files"),
        (["absent"], 1, "absent: No such file"),
        ([".", "--after", "1ms"], 2, "--after must be at least"),
    ],
)
def test_bad_input_is_named(tmp_path, words, code, cause):
    assert cause in run(TCMPI, "status", *words, cwd=tmp_path, status=code).stderr

"""Large runs with known answers merge to one result, however the work is spread or interrupted."""

import contextlib
import hashlib
import json
import os
import pty
import re
import shutil
import signal
import time
from pathlib import Path

import h5py
import pytest
from harness import TCMPI, audit, finish, mpirun, report, run, start
from synthetic import content_of, synthetic_run
from unfinished import wait_for

MIB = 1 << 20
AS_IF_ON_OWN_NODE = ["sh", "-c", 'SLURMD_NODENAME=n$OMPI_COMM_WORLD_RANK exec "$@"', "sh"]


class Merged:
    """A run of 48 ranks on 6 nodes that takes more than the least memory, and its usual merge."""

    def __init__(self, directory):
        self.directory = directory
        self.truth = synthetic_run(directory, 48, 2_000_000)
        self.summary = run(TCMPI, "merge", directory, "--threads=1").stdout
        self.content = content_of(directory / "timeline.h5")
        self.report = report(directory)


@pytest.fixture(scope="module")
def merged(tmp_path_factory):
    return Merged(tmp_path_factory.mktemp("scale") / "run")


@pytest.fixture
def directory(merged):
    (merged.directory / "timeline.h5").unlink(missing_ok=True)
    return merged.directory


def assert_is_the_usual_merge(merged):
    assert content_of(merged.directory / "timeline.h5") == merged.content
    assert [path.name for path in merged.directory.glob(".*")] == []


def assert_gives_the_planted_answers(result, truth):
    assert result["run"]["complete"]
    assert (result["run"]["events"], result["run"]["warnings"]) == (truth["events"], [])
    assert result["run"]["elapsed_ns"] == pytest.approx(truth["elapsed_ns"], abs=20_000)
    assert result["messages"] == {"matched": truth["messages"], "unmatched": 0, "backwards": 0}
    assert sum(row["bytes"] for row in result["traffic"]) == truth["message_bytes"]
    assert result["collectives"][0]["operations"] == truth["allreduces"]
    assert result["findings"][0]["ranks"] == [truth["slow_rank"]]
    assert result["root_causes"][0]["rank"] == truth["slow_rank"]
    assert result["root_causes"][0]["name"].startswith("sweep")
    for key in ("kernel_ns", "mpi_ns"):
        assert [row[key] for row in result["ranks"]] == pytest.approx(truth[key], rel=0.01)
    for row, offset in zip(result["ranks"], truth["clock_offset_ns"], strict=True):
        assert abs(row["clock_offset_ns"] - offset) <= row["clock_error_ns"] + 2


def test_the_report_gives_the_planted_answers(merged):
    assert_gives_the_planted_answers(merged.report, merged.truth)


def test_many_ranks_need_few_open_files(tmp_path):
    truth = synthetic_run(tmp_path, 300, 100_000)
    few_files = ["sh", "-c", 'ulimit -n 32; exec "$@"', "sh", TCMPI]
    result = json.loads(run(*few_files, "report", tmp_path, "--json", "--threads=4").stdout)
    assert_gives_the_planted_answers(result, truth)
    assert len([row for row in audit(tmp_path)["pairs"] if row["kind"] == "p2p"]) == 600
    assert "Every rank has finished." in run(*few_files, "status", tmp_path).stdout


@pytest.mark.parametrize("threads", [2, 7])
def test_threads_change_nothing(merged, directory, threads):
    assert run(TCMPI, "merge", directory, f"--threads={threads}").stdout == merged.summary
    assert_is_the_usual_merge(merged)
    assert report(directory, f"--threads={threads}") == merged.report


def peak_memory_of(*command):
    process = start("sh", "-c", 'exec "$@" >/dev/null', "sh", *command)
    _, status, usage = os.wait4(process.pid, 0)
    assert (status, process.stderr.read()) == (0, "")
    return 1024 * usage.ru_maxrss


def test_little_memory_changes_nothing(merged, directory, tmp_path):
    whole = peak_memory_of(TCMPI, "merge", directory, "--memory=8G")
    options = ["--memory=128M", "--threads=1", "--scratch", tmp_path]
    assert peak_memory_of(TCMPI, "merge", directory, *options) < 200 * MIB < whole
    assert_is_the_usual_merge(merged)
    assert report(directory, *options) == merged.report
    assert list(tmp_path.iterdir()) == []


def test_without_scratch_space_it_says_so_and_merges(merged, directory):
    result = run(TCMPI, "merge", directory, "--memory=128M", "--scratch=/proc")
    assert "there is no scratch space (/proc: " in result.stderr
    assert_is_the_usual_merge(merged)


@pytest.mark.parametrize("between", [[], AS_IF_ON_OWN_NODE], ids=["one node", "many nodes"])
@pytest.mark.parametrize("processes", [2, 5])
def test_processes_change_nothing_and_print_one_summary(merged, directory, processes, between):
    result = run(*mpirun(processes), *between, TCMPI, "merge", directory)
    assert (result.stdout, result.stderr) == (merged.summary, "")
    assert_is_the_usual_merge(merged)


def has_open(process, pattern):
    with contextlib.suppress(OSError):
        paths = [os.readlink(path) for path in Path(f"/proc/{process.pid}/fd").iterdir()]
        return any(re.search(pattern, path) for path in paths)
    return False


def stop_once_open(process, pattern):
    """Lets it run in short steps, so that it is caught with such a file open."""
    while True:
        process.send_signal(signal.SIGSTOP)
        assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1]), "it never opened one"
        if has_open(process, pattern):
            return
        process.send_signal(signal.SIGCONT)
        time.sleep(0.0005)


@contextlib.contextmanager
def pair_at_work(directory):
    """A leader, and a follower on another node that is stopped while it reads a rank for it."""

    def member(rank):
        place = {"RANK": str(rank), "WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}
        place |= {"MASTER_ADDR": "localhost", "SLURMD_NODENAME": f"n{rank}"}
        return start(TCMPI, "merge", directory, "--threads=1", env=place)

    with member(0) as leader:
        stop_once_open(leader, r"rank-\d+\.h5")
        with member(1) as follower:
            try:
                wait_for(lambda: has_open(follower, "^socket:"))
                leader.send_signal(signal.SIGCONT)
                stop_once_open(follower, r"rank-\d+\.h5")
                yield leader, follower
            finally:
                leader.kill()
                follower.kill()


def test_the_work_of_a_lost_process_is_done_by_the_others(merged, directory):
    with pair_at_work(directory) as (leader, follower):
        follower.kill()
        result = finish(leader)
    assert "a merge process was lost" in result.stderr
    assert result.stdout == merged.summary
    assert_is_the_usual_merge(merged)


def test_a_follower_ends_when_its_leader_is_lost(directory):
    with pair_at_work(directory) as (leader, follower):
        leader.terminate()
        follower.send_signal(signal.SIGCONT)
        assert "the leading merge process was lost" in finish(follower, 1).stderr
    assert list(directory.glob(".*")) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_merge_leaves_the_earlier_timeline_whole(merged, tmp_path, number):
    directory = shutil.copytree(merged.directory, tmp_path / "run")
    run(TCMPI, "merge", directory)
    earlier = hashlib.sha256((directory / "timeline.h5").read_bytes()).digest()
    process = start(TCMPI, "merge", directory)
    stop_once_open(process, r"\.timeline\.h5\..*\.part")
    process.send_signal(number)
    process.send_signal(signal.SIGCONT)
    finish(process, -number)
    assert hashlib.sha256((directory / "timeline.h5").read_bytes()).digest() == earlier
    assert bool(list(directory.glob(".*"))) == (number == signal.SIGKILL)
    assert report(directory) == merged.report


def test_a_damaged_file_is_named_alike_by_whoever_reads_it(merged, tmp_path):
    directory = shutil.copytree(merged.directory, tmp_path / "run")
    for rank in range(1, 48, 2):
        with h5py.File(directory / f"rank-{rank}.h5", "r+") as file:
            del file["kernel/stream"]
    alone = run(TCMPI, "merge", directory).stdout
    assert "rank-1.h5 is damaged at kernel/stream" in " ".join(alone.split())
    assert run(*mpirun(3), *AS_IF_ON_OWN_NODE, TCMPI, "merge", directory).stdout == alone


def test_progress_is_shown_on_a_terminal_and_wiped(directory):
    ours, theirs = pty.openpty()
    process = start(TCMPI, "merge", directory, "--threads=1", stderr=theirs, env={"TERM": "xterm"})
    os.close(theirs)
    stop_once_open(process, r"rank-\d+\.h5")
    shown = b""
    os.set_blocking(ours, False)
    while b"tcmpi: " not in shown:  # in short steps, so that it lasts long enough on any machine
        process.send_signal(signal.SIGCONT)
        stop_once_open(process, "")
        with contextlib.suppress(BlockingIOError):
            shown += os.read(ours, 1 << 16)
    process.send_signal(signal.SIGCONT)
    finish(process)
    with contextlib.suppress(OSError):
        shown += os.read(ours, 1 << 16)
    os.close(ours)
    assert re.fullmatch(rb"(tcmpi: [a-z ]+( \d+%)? \(\d+ s\)\x1b\[K\r)+\x1b\[K\r", shown)


@pytest.mark.parametrize(
    ("limit", "cause"), [("-f 1000", "timeline.h5: File too large"), ("-v 150000", "`ulimit -v`")]
)
def test_a_limit_of_the_shell_is_named_and_leaves_nothing(directory, limit, cause):
    limited = ["sh", "-c", f'ulimit {limit}; exec "$@"', "sh", TCMPI]
    assert cause in run(*limited, "merge", directory, "--threads=1", status=1).stderr
    assert list(directory.glob(".*")) == []


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--threads=0", "--threads"),
        ("--memory=1M", "at least 128M"),
        ("--memory=much", "a size such as"),
        ("--scratch=absent", "absent"),
    ],
)
def test_a_wrong_resource_is_named(tmp_path, option, cause):
    assert cause in run(TCMPI, "merge", tmp_path, option, status=2).stderr

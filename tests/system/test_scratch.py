"""--scratch: files lie on the node while the job runs, and none is lost on the way to the run."""

import os
import signal
import socket
import tempfile
from pathlib import Path

import pytest
from cluster import calls_so_far, wait_until
from harness import SOLVER, TCMPI, calls, finish, program, record, report, run, start, warnings

SMALL = [SOLVER, "--cpu", "--size", 64, "--iterations", 5]


@pytest.fixture
def scratch():
    """On another file system than the run."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        yield Path(directory)


def names(directory):
    return sorted(path.name for path in directory.iterdir())


def waiting_job(directory, scratch):
    """The solver has ended, and its script waits for a line."""
    script = ["sh", "-c", '"$@" >/dev/null; echo; read -r _', "sh", *SMALL]
    options = ["-o", directory, "--scratch", scratch]
    process = start(TCMPI, *options, *script, start_new_session=True)
    process.stdout.readline()
    copy = directory.with_name("copy")

    def all_is_written():
        run(TCMPI, "--gather", directory, "--copy", copy)
        return "MPI_Finalize" in calls_so_far(copy)

    wait_until(all_is_written)
    return process


def test_the_files_arrive_are_merged_and_leave_nothing_behind(tmp_path, scratch):
    summary = record(tmp_path, 2, *SMALL, env={"TCMPI_SCRATCH": str(scratch / "new")}).stderr
    assert summary.count("all tables") == 1
    assert names(tmp_path) == [".run-id", "rank-0.h5", "rank-1.h5", "report.html", "timeline.h5"]
    assert names(scratch / "new") == []
    result = report(tmp_path)
    assert (result["run"]["complete"], result["messages"]["matched"]) == (True, 10)


def test_a_live_job_keeps_its_files_and_moves_them_after_sigterm(tmp_path, scratch):
    directory = tmp_path / "run"
    process = waiting_job(directory, scratch)
    assert "left the files of 1 running rank" in run(TCMPI, "--gather", directory).stderr
    assert not list(directory.glob("rank-*"))
    os.killpg(process.pid, signal.SIGTERM)
    finish(process, -signal.SIGTERM)
    assert (directory / "rank-0.h5").exists()
    assert (calls(report(directory))["MPI_Waitall"], names(scratch)) == (5, [])


def test_after_sigkill_the_run_says_where_its_files_are(tmp_path, scratch):
    directory = tmp_path / "run"
    process = waiting_job(directory, scratch)
    os.killpg(process.pid, signal.SIGKILL)
    finish(process, -signal.SIGKILL)
    message = run(TCMPI, "merge", directory, status=1).stderr
    assert f"rank 0 are still in {scratch} on {socket.gethostname()}" in message
    assert "holds an earlier run" in record(directory, 0, "true", status=1).stderr
    assert "gathered 1 journal" in run(TCMPI, "--gather", directory).stderr
    result = report(directory)
    assert (calls(result)["MPI_Waitall"], names(scratch)) == (5, [])
    assert "--gather" not in warnings(result)
    assert run(TCMPI, "--gather", directory).stderr == ""


def test_a_move_that_fails_loses_nothing_and_fails_no_job(tmp_path, scratch):
    directory = tmp_path / "run"
    process = waiting_job(directory, scratch)
    directory.rename(tmp_path / "away")
    directory.touch()
    (own,) = scratch.iterdir()
    assert f"the recording stays in {own} on " in finish(process, stdin="\n").stderr
    run(TCMPI, "--gather", tmp_path / "away")
    result = report(tmp_path / "away")
    assert (result["run"]["complete"], calls(result)["MPI_Waitall"]) == (True, 5)
    assert names(scratch) == []


def test_a_file_that_scratch_will_not_take_is_written_into_the_run(tmp_path, scratch):
    process = waiting_job(tmp_path / "run", scratch)
    (own,) = scratch.iterdir()
    (own / "rank-0.h5").mkdir()
    finish(process, stdin="\n")
    assert names(tmp_path / "run") == [".run-id", "rank-0.h5", "report.html", "timeline.h5"]
    assert report(tmp_path / "run")["run"]["complete"]


def test_a_scratch_that_was_wiped_is_named(tmp_path, scratch):
    process = waiting_job(tmp_path / "run", scratch / "job")
    os.killpg(process.pid, signal.SIGKILL)
    finish(process, -signal.SIGKILL)
    (scratch / "job").rename(scratch / "gone")
    assert (
        f"cannot read {scratch}/job/" in run(TCMPI, "--gather", tmp_path / "run", status=1).stderr
    )


def test_an_unusable_scratch_costs_only_a_warning(tmp_path):
    result = record(tmp_path, 0, "--scratch", "/dev/null/scratch", program("pretend_nccl"), 1, 0)
    assert "cannot write to /dev/null/scratch on " in result.stderr
    assert report(tmp_path)["nccl"][0]["calls"] == 3


def test_a_program_that_cannot_start_leaves_nothing(tmp_path, scratch):
    (tmp_path / "orphan").write_text("#!/no/such/shell\n")
    (tmp_path / "orphan").chmod(0o755)
    run(TCMPI, "--scratch", scratch, "./orphan", cwd=tmp_path, status=127)
    assert (names(tmp_path), names(scratch)) == (["orphan"], [])


def test_gather_refuses_what_is_no_run_or_no_scratch(tmp_path):
    assert "absent is not a run" in run(TCMPI, "--gather", tmp_path / "absent", status=1).stderr
    run(TCMPI, "--gather", tmp_path, "--copy", tmp_path, status=2)
    record(tmp_path / "other", 0, "true")
    links = tmp_path / ".scratch" / socket.gethostname()
    links.mkdir(parents=True)
    (links / "0-1").symlink_to(tmp_path / "other")
    assert "no scratch directory" in run(TCMPI, "--gather", tmp_path, status=1).stderr
    assert (tmp_path / "other" / "rank-0.h5").exists()

"""Whatever ends a job, and whatever its disk does, the job is unharmed and the run can be read.

KILLS=200 makes the test of random kills that long, and pytest's -s shows what it lost.
"""

import os
import random
import signal
import time

import numpy as np
import pytest
from files import timeline
from harness import TCMPI, calls, finish, mpirun, program, report, run, start, warnings
from mpis import each_mpi
from test_file_systems import SMALL, can_mount, with_small_disk
from unfinished import kill_all, running, status, wait_for

ROUNDS = 100
CALLS_AFTER_CUE = ROUNDS + 1  # with the one at the start


def give_cue(process, tmp_path):
    """Lets rank 1 of `endings` go on to its end, once rank 0 is known to wait for it."""
    assert process.stdout.readline() == "ready\n"
    wait_for(lambda: is_in(tmp_path / "run", 0, "MPI_Recv"))
    (tmp_path / "cue").write_text("x")


def is_in(directory, rank, function):
    rows = (status(directory) or {}).get("ranks", [])
    return any((row["rank"], row["function"]) == (rank, function) for row in rows)


def ending_job(tmp_path, launch, executable, scenario, env=None, options=()):
    os.mkfifo(tmp_path / "cue")
    command = [TCMPI, "-o", tmp_path / "run", *options, executable, scenario, tmp_path / "cue"]
    return running(tmp_path, *launch, *command, env=env)


def assert_has_every_call(directory):
    """Returns the ranks' rows."""
    result = report(directory)
    assert calls(result)["MPI_Barrier"] == 2 * ROUNDS
    assert calls(result)["MPI_Comm_size"] == CALLS_AFTER_CUE + 1
    assert (result["run"]["complete"], result["run"]["dropped_events"]) == (False, 0)
    assert result["ranks"][0]["ended_in"] == "MPI_Recv"
    return result["ranks"]


@pytest.mark.parametrize(
    ("scenario", "ending", "inside", "said"),
    [
        ("crash_outside", "signal 11", None, "died of signal 11 outside MPI after MPI_Comm_size"),
        ("crash_inside", "signal 11", "MPI_Reduce_local", "died of signal 11 in MPI_Reduce_local"),
        ("exit", "exit 5", None, "exited with status 5 outside MPI after MPI_Comm_size"),
    ],
)
def test_a_rank_that_dies_keeps_every_call_and_is_named(tmp_path, scenario, ending, inside, said):
    with ending_job(tmp_path, mpirun(2), program("endings"), scenario) as process:
        give_cue(process, tmp_path)
        finish(process, None)
    dead = assert_has_every_call(tmp_path / "run")[1]
    assert (dead["ending"], dead["ended_in"], dead["last_call"]) == (
        ending,
        inside,
        "MPI_Comm_size",
    )
    assert status(tmp_path / "run")["job"]["verdict"] == f"Rank 1 {said}."


def test_a_crash_long_after_a_poll_is_not_laid_to_it(tmp_path):
    with ending_job(tmp_path, mpirun(2), program("endings"), "crash_after_poll") as process:
        give_cue(process, tmp_path)
        finish(process, None)
    dead = report(tmp_path / "run")["ranks"][1]
    assert (dead["ended_in"], dead["last_call"]) == (None, "MPI_Iprobe")


@each_mpi
def test_an_abort_keeps_every_call_even_where_the_launcher_kills_all(tmp_path, mpi):
    with ending_job(tmp_path, mpi.launch(2), mpi.build("endings.cpp"), "abort", mpi.env) as process:
        give_cue(process, tmp_path)
        finish(process, None)
    aborted = assert_has_every_call(tmp_path / "run")[1]
    assert (aborted["ended_in"], aborted["abort_code"]) == ("MPI_Abort", 7)
    assert "in MPI_Abort, with code 7" in warnings(report(tmp_path / "run"))
    assert status(tmp_path / "run")["job"]["verdict"] == "Rank 1 called MPI_Abort with code 7."


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_job_that_is_stopped_says_where_each_rank_was(tmp_path, number):
    with ending_job(tmp_path, mpirun(2), program("endings"), "sleep") as process:
        give_cue(process, tmp_path)
        wait_for(lambda: calls(report(tmp_path / "run"))["MPI_Comm_size"] > CALLS_AFTER_CUE)
        wait_for(lambda: is_in(tmp_path / "run", 1, "MPI_Comm_size"))
        if number == signal.SIGKILL:
            kill_all(process)
        else:
            process.send_signal(number)
        finish(process, None)
    waiting, sleeping = assert_has_every_call(tmp_path / "run")
    assert (sleeping["ended_in"], sleeping["last_call"]) == (None, "MPI_Comm_size")
    assert waiting["ended_in_ns"] > 0
    assert "in MPI_Recv" in warnings(report(tmp_path / "run"))


def test_a_killed_summary_still_names_the_open_call(tmp_path):
    job = ending_job(tmp_path, mpirun(2), program("endings"), "sleep", options=["--summary"])
    with job as process:
        give_cue(process, tmp_path)
    assert report(tmp_path / "run")["ranks"][0]["ended_in"] == "MPI_Recv"


def steps_job(directory):
    directory.mkdir()
    steps = [program("endings"), "steps", directory / "ledger", 500]
    return running(directory, *mpirun(2), TCMPI, "-o", directory / "run", *steps)


def has_begun(directory):
    return any((directory / "run").glob("rank-*")) and any(directory.glob("ledger-*"))


def time_lost(directory, killed_at):
    """From the first step that a rank made and its recording lacks, to the kill."""
    rows = timeline(directory / "run")["mpi_call"]
    lost = 0
    for rank in (0, 1):
        ledger = directory / f"ledger-{rank}"
        times = np.fromfile(ledger, np.int64) if ledger.exists() else np.empty(0)
        times = times[times > 0]
        own = [row["function"] for row in rows if row["rank"] == rank and row["ending"] == 0]
        step = ["MPI_Isend", "MPI_Recv", "MPI_Wait", *["MPI_Comm_rank"] * 20, "MPI_Allreduce"]
        whole = ["MPI_Init_thread", "MPI_Comm_rank", "MPI_Comm_size", *step * 500, "MPI_Finalize"]
        assert own == whole[: len(own)]
        steps = own.count("MPI_Allreduce")
        assert steps <= len(times) + 1
        if steps < len(times):
            lost = max(lost, killed_at - times[steps])
    return lost / 1e9


def test_a_kill_at_any_moment_leaves_a_run_that_lacks_only_its_end(tmp_path):
    with steps_job(tmp_path / "whole") as process:
        wait_for(lambda: has_begun(tmp_path / "whole"))
        began = time.monotonic()
        wait_for((tmp_path / "whole" / "run" / "timeline.h5").exists)
        length = time.monotonic() - began
    seeded = random.Random(1)
    losses = []
    for kill in range(int(os.environ.get("KILLS", "6"))):
        directory = tmp_path / str(kill)
        with steps_job(directory) as process:
            wait_for(lambda: has_begun(directory))  # noqa: B023
            time.sleep(seeded.uniform(0, length))
            killed_at = kill_all(process)
        assert status(directory / "run")["job"]["hang"] in ("none", "unproven")
        assert report(directory / "run")["run"]["ranks_present"] == 2
        losses.append(time_lost(directory, killed_at))
    print(f"{len(losses)} kills; lost {np.median(losses):.3f} s, at most {max(losses):.3f} s")


@can_mount
def test_a_kill_leaves_nothing_in_dev_shm(tmp_path):
    script = 'timeout -s KILL 1 "$@"; ls -A /dev/shm'
    command = [TCMPI, "-o", tmp_path, program("pretend_nccl"), 1, 0]
    endless = ["env", "ROUNDS=2000000000", "TCMPI_SUMMARY=1"]
    assert with_small_disk("/dev/shm", "1m", script, *endless, *command).stdout == ""
    assert list(tmp_path.glob("*.journal"))


@can_mount
def test_a_disk_that_fills_up_counts_what_it_loses(tmp_path):
    (tmp_path / "disk").mkdir()
    script = 'to=$1; shift; "$@" && cp -r "$0/run" "$to"'
    command = [TCMPI, "-o", tmp_path / "disk" / "run", program("lifecycle"), "flood"]
    with_small_disk(tmp_path / "disk", "256k", script, tmp_path / "run", *command)
    result = report(tmp_path / "run")
    lost = 3_000_001 - calls(result)["MPI_Comm_rank"]
    assert 0 < lost <= result["ranks"][0]["dropped_events"] < lost + 1000
    assert not result["run"]["complete"]


@can_mount
def test_a_disk_that_is_full_from_the_start_leaves_the_program_unrecorded(tmp_path):
    script = 'cat /dev/zero >"$0/filler"; "$@"'
    result = with_small_disk(tmp_path, "16k", script, TCMPI, "-o", tmp_path / "run", "echo", "ran")
    assert result.stdout == "ran\n"
    assert "No space left on device; the program runs unrecorded" in result.stderr


def stalling(tmp_path, calls_to_stall):
    """The variables for a run whose directory stalls while the named pipe `stall` exists."""
    return {
        "LD_PRELOAD": str(program("libstalled_disk.so")),
        "STALL_CALLS": calls_to_stall,
        "STALL_BELOW": str(tmp_path / "run"),
        "STALL_PIPE": str(tmp_path / "stall"),
        "TCMPI_OUTPUT": str(tmp_path / "run"),
        "TCMPI_IO_TIMEOUT": "1s",
    }


def test_a_file_system_that_stalls_before_the_start_leaves_the_program_unrecorded(tmp_path):
    os.mkfifo(tmp_path / "stall")
    result = run(TCMPI, "sh", "-c", "echo ran; exit 4", env=stalling(tmp_path, "mkdir"), status=4)
    assert result.stdout == "ran\n"
    assert "does not answer; the program runs unrecorded" in result.stderr


def test_a_file_system_that_stalls_in_mpi_init_does_not_hold_the_program(tmp_path):
    os.mkfifo(tmp_path / "stall")
    result = run(*mpirun(2), TCMPI, *SMALL, env=stalling(tmp_path, "symlink"))
    assert result.stdout != ""
    assert calls(report(tmp_path / "run"))["MPI_Waitall"] == 10


def test_a_file_system_that_stalls_at_the_end_leaves_a_journal_and_the_status(tmp_path):
    os.mkfifo(tmp_path / "stall")
    command = [TCMPI, program("lifecycle"), "fail_after_finalize"]
    assert "does not answer" in run(*command, env=stalling(tmp_path, "rename"), status=3).stderr
    result = report(tmp_path / "run")
    assert (calls(result)["MPI_Barrier"], result["ranks"][0]["ending"]) == (10, "exit 3")


@pytest.mark.parametrize("comes_back", [False, True])
def test_a_file_system_that_stalls_in_the_run_costs_only_events(tmp_path, comes_back):
    env = stalling(tmp_path, "pwrite") | ({"TCMPI_IO_TIMEOUT": "200s"} if comes_back else {})
    with running(tmp_path, TCMPI, program("lifecycle"), "flood_on_cue", env=env) as process:
        process.stdout.readline()
        wait_for(lambda: is_in(tmp_path / "run", 0, "MPI_Comm_size"))
        os.mkfifo(tmp_path / "stall")
        print(file=process.stdin, flush=True)
        assert process.stdout.readline() == "done\n"
        if comes_back:
            with open(tmp_path / "stall", "w"):
                (tmp_path / "stall").unlink()
        finish(process)
    result = report(tmp_path / "run")
    assert not result["run"]["complete"]
    if comes_back:
        lost = 3_000_001 - calls(result)["MPI_Comm_rank"]
        assert 0 < lost <= result["run"]["dropped_events"] < lost + 100


def test_a_file_system_that_is_only_slow_is_waited_for(tmp_path):
    env = stalling(tmp_path, "pwrite") | {"STALL_MS": "150"}
    assert "does not answer" not in run(TCMPI, "--no-merge", "true", env=env).stderr
    assert (tmp_path / "run" / "rank-0.h5").exists()


def test_a_reader_that_is_slow_to_take_the_summary_is_no_stall(tmp_path):
    fill_the_pipe = ["sh", "-c", "head -c 65536 /dev/zero >&2"]
    process = start(TCMPI, "-o", tmp_path, "--io-timeout=1s", *fill_the_pipe)
    wait_for((tmp_path / "timeline.h5").exists)
    time.sleep(2.5)
    assert "all tables: " in finish(process).stderr


def test_a_signal_reaches_the_program_while_the_file_system_stalls(tmp_path):
    with running(
        tmp_path, TCMPI, program("lifecycle"), "hang", env=stalling(tmp_path, "pwrite")
    ) as process:
        process.stdout.readline()
        os.mkfifo(tmp_path / "stall")
        process.terminate()
        finish(process, -signal.SIGTERM)

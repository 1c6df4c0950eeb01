"""tcmpi stands in for the program, and never changes what the job does."""

import contextlib
import os
import resource
import shutil
import signal
import sys
import time

import pytest
from harness import (
    BUILD,
    SOLVER,
    TCMPI,
    calls,
    finish,
    mpirun,
    program,
    record,
    report,
    run,
    start,
    warnings,
)

SMALL = [SOLVER, "--cpu", "--size", 64, "--iterations", 5]


def names(directory):
    return sorted(path.name for path in directory.iterdir())


def script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_input_output_arguments_and_status_pass_through(tmp_path):
    shell = ["sh", "-c", 'cat; printf "[%s]" "$@"; exit 42', "sh", "-o", "", "a b", "--help"]
    result = record(tmp_path, 0, *shell, stdin="typed\n", status=42)
    assert result.stdout == "typed\n[-o][][a b][--help]"


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGKILL, signal.SIGTERM])
def test_tcmpi_dies_of_the_programs_signal(tmp_path, number):
    record(tmp_path, 0, "sh", "-c", f"ulimit -c 0; kill -{number} $$", status=-number)
    assert report(tmp_path)["ranks"][0]["ending"] == f"signal {number}"


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_program_exactly_once(tmp_path, send):
    counter = """
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
print("ready", flush=True)
signal.sigwait([signal.SIGUSR1])
print("again" if signal.sigtimedwait([signal.SIGUSR1], 0.5) else "once")
"""
    process = start(TCMPI, "-o", tmp_path, sys.executable, "-c", counter, start_new_session=True)
    process.stdout.readline()
    send(process.pid, signal.SIGUSR1)
    assert finish(process).stdout == "once\n"


def test_the_program_inherits_signal_state_binding_and_descriptors(tmp_path):
    def unusual():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        os.close(0)

    state = ["grep", "-E", "^(SigBlk|SigIgn|Cpus_allowed):", "/proc/self/status"]
    for index, command in enumerate([state, ["ls", "/proc/self/fd"]]):
        expected = run(*command, preexec_fn=unusual).stdout
        assert record(tmp_path / str(index), 0, *command, preexec_fn=unusual).stdout == expected


@pytest.mark.parametrize("first_line", ["#!/bin/sh\n", ""])
def test_a_script_is_a_program_and_its_helpers_are_not_ranks(tmp_path, first_line):
    job = script(tmp_path / "job", f'{first_line}date >/dev/null\ncd /\nenv "$@"\nls >/dev/null\n')
    record(tmp_path / "run", 2, job, *SMALL)
    assert names(tmp_path / "run") == [
        ".run-id",
        "rank-0.h5",
        "rank-1.h5",
        "report.html",
        "timeline.h5",
    ]
    result = report(tmp_path / "run")
    assert result["run"]["complete"]
    assert result["messages"]["matched"] == 10


def test_a_forked_child_does_not_write_as_the_rank(tmp_path):
    record(tmp_path, 0, program("lifecycle"), "fork_and_move")
    counts = calls(report(tmp_path))
    assert (counts["MPI_Barrier"], counts["MPI_Comm_size"]) == (10, 1)


def test_a_second_program_of_one_script_gets_a_run_of_its_own(tmp_path):
    record(tmp_path, 0, "sh", "-c", '"$@" && "$@" --iterations 7', "sh", *SMALL)
    assert "extra-1" in warnings(report(tmp_path))
    assert calls(report(tmp_path))["MPI_Waitall"] == 5
    assert calls(report(tmp_path / "extra-1"))["MPI_Waitall"] == 7


def test_tcmpi_may_stand_outside_mpirun(tmp_path):
    record(tmp_path, 0, *mpirun(3), *SMALL)
    result = report(tmp_path)
    assert (result["run"]["ranks"], result["run"]["complete"]) == (3, True)


def test_a_job_with_some_ranks_under_tcmpi_ends_and_is_marked(tmp_path):
    all_but_first = '[ "$OMPI_COMM_WORLD_RANK" = 0 ] && shift 3; exec "$@"'
    run(*mpirun(3), "sh", "-c", all_but_first, "sh", TCMPI, "-o", tmp_path, *SMALL)
    assert "rank 0 has no usable file" in warnings(report(tmp_path))


def test_a_program_may_close_all_descriptors_and_exec(tmp_path):
    assert record(tmp_path, 0, program("lifecycle"), "replace_self").stdout == "replaced\n"
    result = report(tmp_path)
    assert (calls(result)["MPI_Barrier"], result["ranks"][0]["ending"]) == (10, "exit 0")


def test_a_kill_that_follows_the_warning_at_once_loses_nothing_from_before_it(tmp_path):
    process = start(TCMPI, "-o", tmp_path, program("lifecycle"), "hang", start_new_session=True)
    process.stdout.readline()
    os.killpg(process.pid, signal.SIGTERM)
    time.sleep(0.02)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    finish(process, None)
    assert calls(report(tmp_path))["MPI_Barrier"] == 10


def test_each_job_gets_its_own_default_directory(tmp_path):
    for launcher in (mpirun(2), mpirun(2), []):
        summary = run(*launcher, TCMPI, *SMALL, cwd=tmp_path).stderr
        assert summary.count("all tables: tcmpi report tcmpi-solver-") == 1
    assert sorted(report(path)["run"]["ranks"] for path in tmp_path.iterdir()) == [1, 2, 2]


def test_options_are_variables_too(tmp_path):
    variables = {"TCMPI_OUTPUT": str(tmp_path / "a b"), "TCMPI_NO_MERGE": "1"}
    assert f"tcmpi merge '{tmp_path}/a b'" in run(TCMPI, *SMALL, env=variables).stderr
    assert names(tmp_path / "a b") == [".run-id", "rank-0.h5"]
    run(TCMPI, *SMALL, env={**variables, "TCMPI_FORCE": "0"}, status=1)
    run(TCMPI, *SMALL, env={**variables, "TCMPI_FORCE": "1", "TCMPI_NO_MERGE": "0"})
    assert "timeline.h5" in names(tmp_path / "a b")


def test_an_earlier_run_is_replaced_only_by_force_and_then_wholly(tmp_path):
    record(tmp_path, 3, *SMALL)
    (tmp_path / "notes.txt").write_text("mine")
    refused = record(tmp_path, 2, *SMALL, status=1)
    assert "holds an earlier run" in refused.stderr
    assert refused.stdout == ""
    assert report(tmp_path)["run"]["ranks"] == 3
    record(tmp_path, 2, "--force", *SMALL)
    assert names(tmp_path) == [
        ".run-id",
        "notes.txt",
        "rank-0.h5",
        "rank-1.h5",
        "report.html",
        "timeline.h5",
    ]
    assert report(tmp_path)["run"]["complete"]


@pytest.mark.parametrize(
    ("name", "status", "cause"),
    [
        ("./absent", 127, "No such file"),
        ("absent", 127, "not found in PATH"),
        ("./orphan", 127, "interpreter"),
        ("./data", 126, "Permission denied"),
        ("/tmp", 126, "Is a directory"),
    ],
)
def test_a_program_that_cannot_run_is_named_and_leaves_nothing(tmp_path, name, status, cause):
    script(tmp_path / "orphan", "#!/no/such/shell\n")
    (tmp_path / "data").touch()
    message = run(TCMPI, name, cwd=tmp_path, status=status).stderr
    assert name in message
    assert cause in message
    assert names(tmp_path) == ["data", "orphan"]


@pytest.mark.parametrize("directory", ["/proc/tcmpi", "/proc", "/dev/null/run", "/dev/null"])
def test_an_unwritable_directory_is_refused_before_the_job_starts(directory):
    result = record(directory, 0, "echo", "started", status=1)
    assert result.stdout == ""
    assert f"{directory}: " in result.stderr


@pytest.mark.parametrize("words", [[], ["--wrong", "true"], ["-o"], ["report"], ["diff", "a"]])
def test_wrong_usage_exits_2(tmp_path, words):
    assert run(TCMPI, *words, cwd=tmp_path, status=2).stderr.startswith("tcmpi: ")


def test_a_build_works_from_a_path_with_a_space(tmp_path):
    moved = tmp_path / "my tools"
    for part in ("bin", "lib"):
        shutil.copytree(BUILD / part, moved / part)
    run(moved / "bin" / "tcmpi", "-o", tmp_path / "run", *SMALL)
    assert calls(report(tmp_path / "run"))["MPI_Waitall"] == 5


def test_a_crash_loses_nothing(tmp_path):
    record(tmp_path, 0, program("lifecycle"), "crash", status=-signal.SIGKILL)
    result = report(tmp_path)
    assert calls(result)["MPI_Barrier"] == 10
    assert not result["run"]["complete"]


def test_an_abort_keeps_its_code_and_is_named(tmp_path):
    record(tmp_path, 1, program("lifecycle"), "abort", status=7)
    assert "ended in MPI_Abort" in warnings(report(tmp_path))


def test_a_job_that_fails_after_finalize_is_still_summarised(tmp_path):
    result = record(tmp_path, 4, program("lifecycle"), "fail_after_finalize", status=3)
    assert "ranks 0-3: exit status 3" in result.stderr


def test_the_call_that_a_killed_rank_was_in_is_named(tmp_path):
    process = start(TCMPI, "-o", tmp_path, program("lifecycle"), "hang")
    process.stdout.readline()
    time.sleep(0.2)
    process.terminate()
    finish(process, -signal.SIGTERM)
    assert "killed by signal 15 in MPI_Recv" in warnings(report(tmp_path))


def test_the_journal_of_a_killed_tcmpi_becomes_its_rank_file(tmp_path):
    process = start(TCMPI, "-o", tmp_path, program("lifecycle"), "hang", start_new_session=True)
    process.stdout.readline()
    wait_until(lambda: calls(report(tmp_path)).get("MPI_Barrier") == 10)
    assert not (tmp_path / "rank-0.h5").exists(), "a live journal must be left alone"
    os.killpg(process.pid, signal.SIGKILL)
    finish(process, -signal.SIGKILL)
    result = report(tmp_path)
    assert calls(result)["MPI_Barrier"] == 10
    assert not result["run"]["complete"]
    assert (tmp_path / "rank-0.h5").exists()
    assert not list(tmp_path.glob("rank-0.*-0.journal"))


def test_a_flood_of_calls_loses_none_and_keeps_errno(tmp_path):
    record(tmp_path, 0, "--no-merge", program("lifecycle"), "flood")
    result = report(tmp_path)
    assert calls(result)["MPI_Comm_rank"] == 3_000_001
    assert result["run"]["dropped_events"] == 0


@pytest.mark.parametrize("fate", [signal.SIGSTOP, signal.SIGKILL])
def test_the_program_finishes_when_tcmpi_cannot_drain(tmp_path, fate):
    process = start(TCMPI, "-o", tmp_path, program("lifecycle"), "flood_on_cue")
    process.stdout.readline()
    process.send_signal(fate)
    print(file=process.stdin, flush=True)
    assert process.stdout.readline() == "done\n"
    process.send_signal(signal.SIGCONT)
    finish(process, 0 if fate == signal.SIGSTOP else -fate)
    result = report(tmp_path)
    assert not result["run"]["complete"]
    if fate == signal.SIGSTOP:
        lost = 3_000_001 - calls(result)["MPI_Comm_rank"]
        assert 0 < lost <= result["run"]["dropped_events"] < lost + 100
        assert result["ranks"][0]["useful_ns"] is None


def test_a_disk_that_fills_up_does_not_fail_the_job(tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20 << 20, 20 << 20))

    result = record(tmp_path, 0, program("lifecycle"), "long_flood", preexec_fn=limit_files)
    assert "File too large; events are being dropped" in result.stderr
    assert report(tmp_path)["run"]["dropped_events"] > 0


def test_recording_is_no_point_of_cancellation(tmp_path):
    record(tmp_path, 0, program("lifecycle"), "threads")
    assert calls(report(tmp_path))["MPI_Comm_rank"] == 300_001


def test_tasks_that_are_worlds_of_their_own_do_not_overwrite_each_other(tmp_path):
    alone = 'sleep 0.5; unset $(env | grep -oE "^(OMPI|PMIX)_\\w+"); exec env "$@"'
    record(tmp_path, 2, "sh", "-c", alone, "sh", "OMPI_MCA_ess_singleton_isolated=1", *SMALL)
    assert "extra-1" in warnings(report(tmp_path))
    assert calls(report(tmp_path / "extra-1"))["MPI_Waitall"] == 5


def test_the_programs_of_one_job_share_a_default_directory(tmp_path):
    if run(*mpirun(1), "true", ":", "-n", 1, "true", status=None).returncode != 0:
        pytest.skip("this mpirun cannot start several programs")
    run(*mpirun(1), TCMPI, *SMALL, ":", "-n", 1, TCMPI, "env", *SMALL, cwd=tmp_path)
    (directory,) = tmp_path.iterdir()
    assert report(directory)["run"]["complete"]


def test_a_signal_stops_the_wait_for_a_locked_directory(tmp_path):
    (tmp_path / ".lock").mkdir()
    process = start(TCMPI, "-o", tmp_path, "echo", "started", start_new_session=True)
    time.sleep(0.5)
    os.killpg(process.pid, signal.SIGTERM)
    result = finish(process, None)
    assert (result.stdout, result.returncode != 0) == ("", True)


def test_a_signal_to_the_programs_parent_goes_on_up(tmp_path):
    inner = "kill -USR1 $PPID; sleep 0.5; echo alive"
    outer = 'trap "echo caught" USR1; "$@"'
    output = run("sh", "-c", outer, "sh", TCMPI, "-o", tmp_path, "sh", "-c", inner).stdout
    assert output == "alive\ncaught\n"


def test_a_pipe_closes_when_the_program_closes_it(tmp_path):
    reader, writer = os.pipe()
    shell = ["bash", "-c", f"exec {writer}>&- >&-; read"]
    process = start(TCMPI, "-o", tmp_path, *shell, pass_fds=[writer])
    os.close(writer)
    with open(reader) as pipe:
        assert pipe.read() == process.stdout.read() == ""
    finish(process, stdin="\n")


def test_a_long_script_does_not_use_up_the_descriptors(tmp_path):
    helper = f"{program('uses_foreign_mpi')} 2>/dev/null"
    loop = f'for i in $(seq 60); do {helper}; done; "$@"'

    def limit_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (48, 48))

    record(tmp_path, 0, "sh", "-c", loop, "sh", *SMALL, preexec_fn=limit_descriptors)
    assert calls(report(tmp_path))["MPI_Waitall"] == 5

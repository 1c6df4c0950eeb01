"""File systems and job ids as clusters have them."""

import shutil

import pytest
from harness import SOLVER, TCMPI, calls, program, record, report, run

SMALL = [SOLVER, "--cpu", "--size", 64, "--iterations", 5]

can_mount = pytest.mark.skipif(
    not shutil.which("unshare") or run("unshare", "-m", "true", status=None).returncode != 0,
    reason="needs root",
)


def with_small_disk(place, size, script, *words):
    mount = f'mount -t tmpfs -o size={size} none "$0" && {script}'
    return run("unshare", "-m", "sh", "-c", mount, place, *words)


def test_files_are_written_and_read_where_locks_fail(tmp_path):
    no_locks = {"LD_PRELOAD": str(program("libno_locks.so"))}
    assert "No locks" in run("flock", tmp_path, "true", env=no_locks, status=None).stderr
    record(tmp_path, 0, "--no-merge", *SMALL, env=no_locks)
    run(TCMPI, "merge", tmp_path, env=no_locks)
    assert calls(report(tmp_path / "timeline.h5"))["MPI_Waitall"] == 5


@can_mount
def test_a_small_dev_shm_does_not_limit_the_ring(tmp_path):
    command = [TCMPI, "--no-merge", "-o", tmp_path, program("lifecycle"), "flood"]
    with_small_disk("/dev/shm", "64k", '"$@"', *command)
    assert calls(report(tmp_path))["MPI_Comm_rank"] == 3_000_001


@can_mount
def test_a_disk_too_full_for_the_rank_file_keeps_the_journal_and_the_exit_status(tmp_path):
    (tmp_path / "disk").mkdir()
    script = 'to=$1; shift; "$@" && cp -r "$0/run" "$to"'
    command = [TCMPI, "-o", tmp_path / "disk" / "run", *SMALL]
    result = with_small_disk(tmp_path / "disk", "32k", script, tmp_path / "run", *command)
    assert "No space left on device" in result.stderr
    assert calls(report(tmp_path / "run"))["MPI_Waitall"] == 5


def test_array_tasks_and_a_requeued_job_get_directories_of_their_own(tmp_path):
    step = {"SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "2"}
    for job, restarts in [("7", "0"), ("8", "0"), ("7", "1")]:
        for rank in "01":
            own = {"SLURM_JOB_ID": job, "SLURM_RESTART_COUNT": restarts, "SLURM_PROCID": rank}
            run(TCMPI, "true", env={**step, **own, "SLURM_ARRAY_JOB_ID": "7"}, cwd=tmp_path)
    assert [report(path)["run"]["ranks_present"] for path in tmp_path.iterdir()] == [2, 2, 2]

"""What the tasks of a large job, and those of a job without Slurm, make of their directory."""

import os
import signal

import pytest
from cluster import wait_until
from harness import TCMPI, finish, program, record, report, run, start, warnings


def as_srun(task, tasks):
    step = {"SLURM_JOB_ID": "1", "SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": str(tasks)}
    return {**step, "SLURM_PROCID": str(task)}


@pytest.mark.parametrize("ranks", [range(1000), range(100, 400)])
def test_only_the_last_task_of_a_large_run_prints_the_merge_command(tmp_path, ranks):
    chosen = ["--ranks", "100-399"] if len(ranks) < 1000 else []

    def task(rank):
        return record(tmp_path, 0, *chosen, "true", env=as_srun(rank, 1000)).stderr

    assert task(ranks[0]) == ""
    for rank in set(ranks) - {ranks[0], 200, 300}:
        os.link(tmp_path / f"rank-{ranks[0]}.h5", tmp_path / f"rank-{rank}.h5")
    assert task(300) == ""
    assert task(200) == f"tcmpi: recorded {len(ranks)} ranks; next: tcmpi merge {tmp_path}\n"
    assert not (tmp_path / "timeline.h5").exists()


def test_jobs_whose_short_hashes_agree_do_not_share_a_run(tmp_path):
    run(TCMPI, "true", env=as_srun(0, 2), cwd=tmp_path)
    (first,) = tmp_path.iterdir()
    own = (first / ".run-id").read_text()
    (first / ".run-id").write_text(own[:6] + "0" * 10)
    for task in range(2):
        run(TCMPI, "true", env=as_srun(task, 2), cwd=tmp_path)
    assert report(tmp_path / f"tcmpi-true-1.0-{own}")["run"]["ranks_present"] == 2
    assert [path.name for path in first.glob("rank-*")] == ["rank-0.h5"]


def test_a_file_that_its_rank_has_only_reserved_is_not_called_damaged(tmp_path):
    process = start(
        TCMPI, "-o", tmp_path, "sh", "-c", '"$0" 1 0; read -r _', program("pretend_nccl")
    )
    wait_until(lambda: run(TCMPI, "report", tmp_path, status=None).returncode == 0)
    (tmp_path / "rank-0.h5").touch()
    (tmp_path / "rank-1.h5").touch()
    said = warnings(report(tmp_path))
    assert ("rank-0.h5" in said, "rank-1.h5 is empty" in said) == (False, True)
    finish(process, stdin="\n")


def test_the_journals_of_killed_workers_go_with_their_attempt(tmp_path):
    def worker(rank, then, number):
        script = ["sh", "-c", f'"$0" 2 $RANK; "$0" 1 0; {then}', program("pretend_nccl")]
        env = {"WORLD_SIZE": "2", "TORCHELASTIC_RUN_ID": "x", "RANK": str(rank), "JOB": number}
        return start(TCMPI, "-o", tmp_path, *script, env=env, start_new_session=True)

    first = [worker(rank, "read -r _", "0") for rank in range(2)]
    wait_until(lambda: len(list(tmp_path.glob("*.journal"))) == 4)
    killed = sorted(path.name for path in tmp_path.glob("*.journal"))
    for process in first:
        os.killpg(process.pid, signal.SIGKILL)
        finish(process, -signal.SIGKILL)
    for rank in range(2):
        finish(worker(rank, "true", "1"))
    assert sorted(path.name for path in tmp_path.glob("extra-1/*.journal")) == killed
    assert not list(tmp_path.glob("*.journal"))


@pytest.mark.parametrize(("variable", "shown"), [("2,3", "2,3"), ("", "none")])
def test_outside_slurm_there_is_no_job_but_a_binding(tmp_path, variable, shown):
    cpu = max(os.sched_getaffinity(0))
    env = {"CUDA_VISIBLE_DEVICES": variable}
    record(tmp_path, 0, "true", env=env, preexec_fn=lambda: os.sched_setaffinity(0, [cpu]))
    result = report(tmp_path)
    (row,) = result["bindings"]
    assert result["job"] is row["node"] is row["cpu_bind"] is None
    assert (row["cpus"], row["visible_gpus"]) == (str(cpu), shown)
    assert "Slurm" not in run(TCMPI, "report", tmp_path).stdout

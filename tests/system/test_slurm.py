"""srun, mpirun and the job scripts, on a real Slurm cluster of three nodes."""

import itertools
import os
import re
import shlex
import socket
import statistics
import time
from pathlib import Path

import mpis
import pytest
from cluster import JOBS, SCRIPT, calls_so_far, started_cluster, wait_until
from harness import ALL_PAIRS, SOLVER, TCMPI, audit, calls, program, report, run, traffic, warnings
from synthetic import content_of, synthetic_run

SMALL = [SOLVER, "--cpu", "--size", 64, "--iterations", 5]
SRUN = {"TCMPI_LAUNCHER": "srun --mpi=pmix"}
COUNTED = {
    (a, b): (5, 5 * (2**20 + 1 + 10 * a + b)) for a, b in itertools.permutations(range(3), 2)
}


def wait_until_asleep(slurm, job, directory):
    def both_have_met():
        seen = directory
        if (directory / ".scratch").exists():
            seen = directory.with_name("copy")
            gather = [TCMPI, "--gather", directory, "--copy", seen]
            slurm.run("srun", "--overlap", f"--jobid={job}", "-N2", "-n2", *gather)
        return calls_so_far(seen).get("MPI_Barrier") == 2

    wait_until(both_have_met)


def nodes_of(result):
    return [row["node"] for row in result["bindings"]]


def merge_output(slurm, directory, job):
    merge = re.search(r"Job (\d+) will merge", (directory / f"slurm-{job}.out").read_text())[1]
    ending = slurm.wait_for(merge)
    output = (directory / f"slurm-{job}-merge.out").read_text()
    assert ending == ("COMPLETED", 0), output
    return output


@pytest.fixture(scope="module")
def slurm():
    with started_cluster() as cluster:
        yield cluster


@pytest.fixture(scope="module", autouse=True)
def out_of_time(slurm, tmp_path_factory):
    """Jobs whose time is up. Slurm looks every 30 s, so they sleep beside the other tests."""
    jobs = {}
    for script, env in (
        ("profile", {}),
        ("profile-merge", {**SRUN, "TCMPI_SCRATCH": f"{slurm.scratch}/late"}),
    ):
        directory = tmp_path_factory.mktemp(script)
        words = ["-N2", "-n2", JOBS / f"{script}.sbatch", program("sleeper")]
        jobs[script] = slurm.submit(*words, env=env, cwd=directory), directory
    for job, directory in jobs.values():
        wait_until_asleep(slurm, job, directory / f"tcmpi-{job}")
        slurm.run("scontrol", "update", f"JobId={job}", "EndTime=now+2")
    return jobs


def test_srun_across_nodes_gives_the_ranks_the_messages_and_the_job(slurm, tmp_path):
    options = ["--mpi=pmix", "-N3", "-n3", "--gpus-per-task=1", "--job-name=a b\x1b"]
    step = slurm.run(
        "srun", *options, TCMPI, program("counted_traffic"), "everything", cwd=tmp_path
    )
    assert step.stderr.count("all tables: tcmpi report") == 1
    (directory,) = tmp_path.iterdir()
    job = int(re.fullmatch(r"tcmpi-counted_traffic-(\d+)\.0-[0-9a-f]{6}", directory.name)[1])
    result = report(directory)
    assert (result["run"]["launcher"], result["run"]["complete"]) == ("srun", True)
    assert traffic(result) == COUNTED
    assert result["job"] == {
        "id": job,
        "name": "a b\x1b",
        "array_job": None,
        "array_task": None,
        "step": 0,
        "partition": "all",
        "restarts": 0,
        "nodes": "node[1-3]",
    }
    assert nodes_of(result) == [row["host"] for row in result["ranks"]]
    assert nodes_of(result) == ["node1", "node2", "node3"]
    text = run(TCMPI, "report", directory).stdout
    assert re.search(rf"Slurm job\n +id +{job}\n +name +a b\\x1b\n", text)
    assert re.search(r"\n +2 +node3 +node3 .* mask_cpu +0\n", text)


def test_the_binding_is_the_one_that_each_task_sees(slurm, tmp_path):
    cpus = "sed -n 's/Cpus_allowed_list:.//p' /proc/self/status"
    show = ["sh", "-c", f"echo $SLURM_PROCID $({cpus}) $CUDA_VISIBLE_DEVICES"]
    options = ["-N1", "-n2", "--cpu-bind=cores", "--gpus-per-task=1"]
    seen = slurm.run("srun", *options, TCMPI, "-o", tmp_path, *show).stdout
    rows = report(tmp_path)["bindings"]
    assert sorted(seen.splitlines()) == [
        f"{r['rank']} {r['cpus']} {r['visible_gpus']}" for r in rows
    ]
    assert [row["cpu_bind"] for row in rows] == ["mask_cpu"] * 2


def test_steps_mpiruns_and_array_tasks_each_get_a_run(slurm, tmp_path):
    solver = f"'{TCMPI}' " + " ".join(map(str, SMALL))
    script = f"set -e; for twice in 1 2; do srun --mpi=pmix {solver}; mpirun {solver}; done"
    array = slurm.submit(
        "--array=4,7", "-N2", "-n2", "--output=/dev/null", "--wrap", script, cwd=tmp_path
    )
    for task in (4, 7):
        assert slurm.wait_for(f"{array}_{task}") == ("COMPLETED", 0)
        results = {path.name: report(path) for path in tmp_path.glob(f"*-{array}_{task}-*")}
        launchers = sorted(result["run"]["launcher"] for result in results.values())
        assert launchers == ["mpirun", "mpirun", "srun", "srun"]
        for name, result in results.items():
            job = result["job"]
            step = f".{job['step']}" if result["run"]["launcher"] == "srun" else ""
            assert name.startswith(f"tcmpi-solver-{job['id']}{step}-{array}_{task}-")
            assert (job["array_job"], job["array_task"]) == (int(array), task)
            assert (
                (job["step"] is None) == (result["bindings"][1]["cpu_bind"] is None) == (not step)
            )
            assert (result["run"]["complete"], result["messages"]["matched"]) == (True, 10)
            assert nodes_of(result) == [row["host"] for row in result["ranks"]]


def test_mpich_is_recorded_under_pmi2_and_under_its_own_mpirun_twice(slurm, tmp_path):
    mpich = next((mpi for mpi in mpis.system_mpis() if mpi.family == "mpich"), None)
    if mpich is None:
        pytest.skip("MPICH is not installed")
    command = f"'{TCMPI}' '{mpich.build('planted_imbalance.cpp')}' sleep 1 1 1"
    hydra = f"{mpich.tool('mpirun')} {command}"
    script = f"srun --mpi=pmi2 {command} && {hydra} && {hydra}"
    slurm.batch("-N2", "-n2", "--wrap", script, cwd=tmp_path)
    results = [report(path) for path in tmp_path.glob("tcmpi-*")]
    assert sorted(result["run"]["launcher"] for result in results) == ["hydra", "hydra", "srun"]
    for result in results:
        assert (result["run"]["complete"], calls(result)["MPI_Barrier"]) == (True, 4)
        assert len(set(nodes_of(result))) == 2
        assert nodes_of(result) == [row["host"] for row in result["ranks"]]


def test_components_of_a_job_share_a_run_only_where_they_share_a_step(slurm, tmp_path):
    script = "; ".join(f"srun --het-group={groups} '{TCMPI}' true" for groups in ("0", "1", "0,1"))
    slurm.run("salloc", "-n2", ":", "-n2", "sh", "-ec", script, cwd=tmp_path)
    results = [report(path) for path in sorted(tmp_path.iterdir())]
    assert [result["run"]["ranks_present"] for result in results] == [2, 2, 4]


def test_a_requeued_job_begins_new_runs(slurm, tmp_path):
    again = '[ -n "$SLURM_RESTART_COUNT" ] || { scontrol requeue $SLURM_JOB_ID; sleep 600; }'
    profile = f"bash '{JOBS / 'profile.sbatch'}' true"
    both = f"srun '{TCMPI}' true; {profile}; TCMPI_OUTPUT=chosen {profile}"
    job = slurm.submit("-n2", "--wrap", f"{both}; {again}", cwd=tmp_path)

    def state():
        return slurm.run("squeue", "--noheader", "--jobs", job, "--format=%T").stdout.strip()

    wait_until(lambda: (tmp_path / "chosen").exists() and state() == "PENDING")
    time.sleep(2.5)  # a node refuses a launch from the very second in which it revoked the last
    slurm.run("scontrol", "update", f"JobId={job}", "StartTime=now")
    assert slurm.wait_for(job) == ("COMPLETED", 0)
    steps = [report(path)["job"] for path in tmp_path.glob(f"tcmpi-true-{job}.0-*")]
    assert sorted(step["restarts"] for step in steps) == [0, 1]
    for name in (f"tcmpi-{job}", "chosen"):
        runs = [report(tmp_path / f"{name}{suffix}") for suffix in ("", "-restart-1")]
        assert [result["job"]["restarts"] for result in runs] == [0, 1]


def test_a_job_that_a_step_has_submitted_is_no_step(slurm, tmp_path):
    submit = f"""[ $SLURM_PROCID = 1 ] || sbatch --parsable -n1 --wrap "'{TCMPI}' -o run true" """
    job = slurm.run("srun", "-n2", "sh", "-c", submit, cwd=tmp_path).stdout.strip()
    assert slurm.wait_for(job) == ("COMPLETED", 0)
    result = report(tmp_path / "run")
    assert (result["job"]["id"], result["job"]["step"]) == (int(job), None)
    assert (result["run"]["launcher"], result["run"]["ranks"]) == ("none", 1)


def test_tasks_without_mpi_are_ranked_by_srun_and_workers_by_their_torchrun(slurm, tmp_path):
    nccl = program("pretend_nccl")
    task = f'exec "{nccl}" 2 $SLURM_PROCID'
    workers = f"""for local in 0 1; do
        rank=$((2 * SLURM_PROCID + local))
        RANK=$rank LOCAL_RANK=$local WORLD_SIZE=4 "{nccl}" 4 $rank &
    done; wait"""
    for size, launcher, script in ((2, "srun", task), (4, "torchrun", workers)):
        slurm.run("srun", "-N2", "-n2", TCMPI, "-o", tmp_path / launcher, "sh", "-c", script)
        result = report(tmp_path / launcher)
        assert (result["run"]["launcher"], result["run"]["ranks"]) == (launcher, size)
        assert result["run"]["complete"]
        assert "MPI" not in warnings(result)
        assert (result["nccl"][0]["calls"], result["nccl"][0]["unmatched"]) == (3 * size, 0)


def test_the_profile_job_runs_as_it_is(slurm, tmp_path):
    (tmp_path / "build").symlink_to(TCMPI.parents[1])
    job, output = slurm.batch(JOBS / "profile.sbatch", env={"TCMPI": ""}, cwd=tmp_path)
    assert "Point-to-point traffic" in output
    result = report(tmp_path / f"tcmpi-{job}")
    assert (result["run"]["ranks"], result["run"]["complete"]) == (8, True)


@pytest.mark.parametrize(
    ("script", "status", "printed"),
    [
        ("profile-merge", 0, "Point-to-point traffic"),
        ("audit", 0, "by MPI through shared memory"),
        ("compare", 0, "median of 6"),
        ("acceptance", 3, "nvlink"),  # this cluster has none
    ],
)
def test_the_other_jobs_run_without_arguments(slurm, tmp_path, script, status, printed):
    """They find tcmpi on PATH, and the examples beside it, which are cut short here."""
    (tmp_path / "tcmpi").symlink_to(TCMPI)
    for example, *options in (SMALL, [ALL_PAIRS, "--cpu", "--bytes", 4096]):
        words = shlex.join(map(str, [example, *options]))
        (tmp_path / f"tcmpi-{example.name}").write_text(f'#!/bin/sh\nexec {words} "$@"\n')
        (tmp_path / f"tcmpi-{example.name}").chmod(0o755)
    env = {"TCMPI": "", "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    job, output = slurm.batch(JOBS / f"{script}.sbatch", env=env, cwd=tmp_path, status=status)
    assert printed in (merge_output(slurm, tmp_path, job) if "merge" in script else output)
    result = report(tmp_path / f"tcmpi-{job}" / ("b-6" if script == "compare" else ""))
    assert (result["run"]["ranks"], result["run"]["complete"]) == (8, True)


def test_the_merge_is_a_job_of_its_own(slurm, tmp_path):
    scratch = f"{slurm.scratch}/merge"
    env = {"TCMPI_SCRATCH": scratch, "TCMPI_MERGE_JOB": "--nodes=2 --ntasks=3"}
    words = ["-N3", "-n3", JOBS / "profile-merge.sbatch", program("counted_traffic"), "everything"]
    job, _ = slurm.batch(*words, env=env, cwd=tmp_path)
    assert "Point-to-point traffic" in merge_output(slurm, tmp_path, job)
    assert traffic(report(tmp_path / f"tcmpi-{job}" / "timeline.h5")) == COUNTED
    assert slurm.left_in(scratch) == []


def test_srun_spreads_a_merge_over_nodes_with_the_same_result(slurm, tmp_path):
    synthetic_run(tmp_path, 24, 1_000_000)
    alone = run(TCMPI, "merge", tmp_path).stdout
    expected = content_of(tmp_path / "timeline.h5")
    (tmp_path / "timeline.h5").unlink()
    spread = slurm.run("srun", "-N3", "-n4", TCMPI, "merge", tmp_path)
    assert (spread.stdout, spread.stderr) == (alone, "")
    assert content_of(tmp_path / "timeline.h5") == expected


def test_each_task_of_an_array_is_merged_without_waiting_for_the_others(slurm, tmp_path):
    # The last task has the array's own id, and its fellow cannot end before the test allows it.
    script = "while [ $SLURM_ARRAY_TASK_ID = 1 ] && [ ! -e go ]; do sleep 0.2; done"
    words = ["--array=1,2", "-n1", JOBS / "profile-merge.sbatch", "sh", "-c", script]
    array = slurm.submit(*words, env=SRUN, cwd=tmp_path)
    for task in (2, 1):
        assert slurm.wait_for(f"{array}_{task}") == ("COMPLETED", 0)
        assert "Slurm job" in merge_output(slurm, tmp_path, f"{array}_{task}")
        (tmp_path / "go").touch()
        link = tmp_path / f"tcmpi-{array}_{task}"
        job = report(link)["job"]
        assert (job["array_task"], link.resolve().name) == (task, f"tcmpi-{job['id']}")


def test_a_chosen_name_gets_the_number_only_of_the_jobs_own_array_task(slurm, tmp_path):
    profile = f"'{JOBS / 'profile.sbatch'}' true"
    script = f"bash {profile} && TCMPI_OUTPUT=child sbatch --parsable -n1 {profile} >child.id"
    env = {**SRUN, "TCMPI_OUTPUT": "chosen"}
    array = slurm.submit("--array=5", "-n1", "--wrap", script, env=env, cwd=tmp_path)
    assert slurm.wait_for(f"{array}_5") == ("COMPLETED", 0)
    child = (tmp_path / "child.id").read_text().strip()
    assert slurm.wait_for(child) == ("COMPLETED", 0)
    ids = [report(tmp_path / name)["job"]["id"] for name in ("chosen_5", "child")]
    assert ids == [int(array), int(child)]


def test_a_merge_job_that_slurm_refuses_does_not_cost_the_run(slurm, tmp_path):
    env = {**SRUN, "TCMPI_MERGE_JOB": "--partition=absent"}
    job, output = slurm.batch("-n1", JOBS / "profile-merge.sbatch", "true", env=env, cwd=tmp_path)
    assert f"run: tcmpi merge tcmpi-{job}" in output
    assert report(tmp_path / f"tcmpi-{job}")["run"]["complete"]


def test_no_job_script_reports_an_earlier_run_as_its_own(slurm, tmp_path):
    run(TCMPI, "-o", tmp_path / "old", "true")
    (tmp_path / "old" / "a-1").mkdir()
    env = {"TCMPI_OUTPUT": "old"}
    jobs = [slurm.submit("-n1", script, env=env, cwd=tmp_path) for script in JOBS.iterdir()]
    assert jobs
    for job in jobs:
        assert slurm.wait_for(job) == ("FAILED", 1)
        output = (tmp_path / f"slurm-{job}.out").read_text()
        assert output == "old holds an earlier run; name another in TCMPI_OUTPUT.\n"


def test_the_audit_job_tells_the_network_from_shared_memory(slurm, tmp_path):
    words = ["-N2", "-n3", JOBS / "audit.sbatch", program("counted_traffic"), "everything"]
    env = {**SRUN, "TCMPI_EXPECT": "network=100TB/s"}
    job, output = slurm.batch(*words, env=env, cwd=tmp_path, status=3)
    assert "network" in output
    rows = [row for row in audit(tmp_path / f"tcmpi-{job}")["pairs"] if row["kind"] == "p2p"]
    assert {(row["from"], row["to"]): (row["messages"], row["bytes"]) for row in rows} == COUNTED
    assert [(row["from"], row["to"]) for row in rows if row["path"] != "network"] == [
        (0, 1),
        (1, 0),
    ]


@pytest.mark.parametrize(("rate", "status"), [("1MB/s", 0), ("100TB/s", 3)])
def test_the_acceptance_job_ends_with_the_audits_status(slurm, tmp_path, rate, status):
    words = ["-N1", "--ntasks=2", JOBS / "acceptance.sbatch", "--cpu"]
    env = {"TCMPI_EXPECT": f"shared_memory={rate}"}
    _, output = slurm.batch(*words, env=env, cwd=tmp_path, status=status)
    assert "by MPI through shared memory" in output


def test_the_comparison_claims_a_difference_only_outside_the_noise(slurm, tmp_path):
    def side(name, milliseconds):
        """It notes its turn, and sleeps for the next of those times."""
        script = f'echo {name} >>turns; shift $(grep -c {name} turns); exec "$0" sleep 1 $1'
        return ["sh", "-c", script, program("planted_imbalance"), 0, *milliseconds]

    cases = {
        "B is faster than A": ([700] * 5, [1] * 5),
        "No difference in elapsed time": ([1, 700, 1, 1, 1], [100] * 5),
    }
    jobs = []
    for number, (a, b) in enumerate(cases.values()):
        (tmp_path / str(number)).mkdir()
        words = ["-n1", JOBS / "compare.sbatch", *side("a", a), "--versus", *side("b", b)]
        jobs.append(slurm.submit(*words, env={"TCMPI_REPEATS": "5"}, cwd=tmp_path / str(number)))
    for number, (verdict, job) in enumerate(zip(cases, jobs, strict=True)):
        directory = tmp_path / str(number)
        ending = slurm.wait_for(job)
        output = (directory / f"slurm-{job}.out").read_text()
        assert (ending, verdict in output) == (("COMPLETED", 0), True), output
        assert "".join((directory / "turns").read_text().split()) == "abbaabbaab"
        runs = [report(directory / f"tcmpi-{job}" / f"a-{n}") for n in range(1, 6)]
        median = statistics.median(result["run"]["elapsed_ns"] for result in runs) / 1e9
        assert re.search(rf"elapsed, s +{median:.4g} \(", output)
        assert re.search(r"kernels, s a rank +unavailable", output)


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [(["true"], 2, "--versus"), (["false", "--versus", "true"], 1, "nothing is compared")],
)
def test_the_comparison_needs_two_commands_that_work(slurm, tmp_path, words, status, cause):
    words = ["-n1", JOBS / "compare.sbatch", *words]
    assert cause in slurm.batch(*words, env=SRUN, cwd=tmp_path, status=status)[1]


def test_a_cancelled_job_gives_a_report(slurm, tmp_path):
    job = slurm.submit(
        "-N2", "-n2", JOBS / "profile.sbatch", program("sleeper"), env=SRUN, cwd=tmp_path
    )
    wait_until_asleep(slurm, job, tmp_path / f"tcmpi-{job}")
    slurm.run("scancel", job)
    assert slurm.wait_for(job)[0] == "CANCELLED"
    assert "This run is incomplete." in (tmp_path / f"slurm-{job}.out").read_text()
    result = report(tmp_path / f"tcmpi-{job}")
    assert (result["run"]["ranks_present"], calls(result)["MPI_Barrier"]) == (2, 2)


def test_the_profile_job_gathers_what_an_abort_leaves_on_the_nodes(slurm, tmp_path):
    scratch = f"{slurm.scratch}/aborted"
    words = ["-N2", "-n2", JOBS / "profile.sbatch", program("lifecycle"), "abort"]
    job = slurm.submit(*words, env={**SRUN, "TCMPI_SCRATCH": scratch}, cwd=tmp_path)
    assert slurm.wait_for(job)[0] == "FAILED"
    assert "This run is incomplete." in (tmp_path / f"slurm-{job}.out").read_text()
    assert "--gather" not in warnings(report(tmp_path / f"tcmpi-{job}"))
    assert slurm.left_in(scratch) == []


def test_files_that_a_kill_leaves_on_the_nodes_are_gathered_and_merged(slurm, tmp_path):
    scratch = f"{slurm.scratch}/killed"
    words = ["-N2", "-n2", JOBS / "profile-merge.sbatch", program("sleeper")]
    job = slurm.submit(*words, env={**SRUN, "TCMPI_SCRATCH": scratch}, cwd=tmp_path)
    directory = tmp_path / f"tcmpi-{job}"
    wait_until_asleep(slurm, job, directory)
    hosts = ", ".join(nodes_of(report(tmp_path / "copy")))
    message = run(TCMPI, "report", directory, status=1).stderr
    assert f"ranks 0-1 are still in {scratch} on {hosts}; run `tcmpi --gather" in message
    slurm.run("scancel", "--signal=KILL", f"{job}.0")
    assert "This run is incomplete." in merge_output(slurm, tmp_path, job)
    assert (tmp_path / f"slurm-{job}-gather.out").read_text().count("gathered 1 journal") == 2
    result = report(directory)
    assert (result["run"]["ranks_present"], calls(result)["MPI_Barrier"]) == (2, 2)
    assert slurm.left_in(scratch) == []


@pytest.mark.parametrize("script", ["profile", "profile-merge"])
def test_a_job_killed_by_its_time_limit_gives_a_report(slurm, out_of_time, script):
    job, directory = out_of_time[script]
    assert slurm.wait_for(job)[0] == "TIMEOUT"
    output = (directory / f"slurm-{job}.out").read_text()
    assert "DUE TO TIME LIMIT" in output
    if script == "profile-merge":
        output = merge_output(slurm, directory, job)
        assert slurm.left_in(f"{slurm.scratch}/late") == []
    assert "This run is incomplete." in output
    result = report(directory / f"tcmpi-{job}")
    assert (result["run"]["ranks_present"], calls(result)["MPI_Barrier"]) == (2, 2)


def test_stopping_a_cluster_ends_its_own_daemons_and_no_others(slurm, tmp_path):
    with started_cluster() as second:
        configuration = Path(second.env["SLURM_CONF"])
        ports = re.findall(r"Port=(\d+)", configuration.read_text())
    assert (len(ports), configuration.parent.exists()) == (4, False)
    for port in ports:
        socket.create_server(("127.0.0.1", int(port))).close()
    assert (
        "no cluster that this script has started" in run(SCRIPT, "stop", tmp_path, status=1).stderr
    )
    assert sorted(slurm.run("srun", "-N3", "hostname").stdout.split()) == [
        "node1",
        "node2",
        "node3",
    ]

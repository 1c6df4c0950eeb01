"""Planted MPI faults and waits, live: what is found, who is blamed, and what is predicted."""

import shutil
from functools import cache

import pytest
from harness import (
    FIXTURES,
    ROOT,
    SOLVER,
    TCMPI,
    installed,
    printed_values,
    program,
    record,
    report,
    run,
    warnings,
)

SOURCE = (ROOT / "tests" / "programs" / "mpi_faults.cpp").read_text().splitlines()

# The ranks of each scenario, its finding, and the ranks that this names.
FAULTS = {
    "straggler": (4, "straggler", [2]),
    "moving_straggler": (4, "straggler", [0, 1, 2, 3]),
    "chain": (6, "straggler", [5]),
    "nonblocking_collective": (4, "straggler", [1]),
    "exposed_communication": (2, "exposed_communication", [0, 1]),
    "taking_turns": (2, "serialised_ranks", [0, 1]),
    "tiny_messages": (2, "tiny_messages", [0, 1]),
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    @cache
    def get(scenario, state="planted"):
        directory = tmp_path_factory.mktemp(scenario)
        record(directory, FAULTS[scenario][0], program("mpi_faults"), scenario, state)
        return directory

    return get


@pytest.mark.parametrize("scenario", FAULTS)
def test_the_first_finding_is_the_planted_one_and_its_twin_has_none(runs, scenario):
    if FAULTS[scenario][0] == 2 and "ranks share" in warnings(report(runs(scenario))):
        pytest.skip("needs a core for each of two ranks")
    first = report(runs(scenario))["findings"][0]
    assert (first["id"], first["ranks"]) == FAULTS[scenario][1:]
    assert first["evidence"]
    assert first["advice"]
    assert report(runs(scenario, "healthy"))["findings"] == []


def test_a_delay_is_traced_through_a_chain_of_neighbours_to_its_line(runs):
    result = report(runs("chain"))
    line = next(at for at, text in enumerate(SOURCE, 1) if "// leftwards" in text)
    root = result["root_causes"][0]
    assert (root["rank"], root["kind"], root["name"]) == (5, "host", "MPI_Sendrecv")
    if "+0x" not in root["place"]:  # a build without libdw has no lines
        assert root["place"] == f"mpi_faults.cpp:{line}"
    assert root["share"] > 0.9
    assert root["direct_ns"] < root["cost_ns"] / 3
    longest = {}
    for wait in result["waits"]:
        longest.setdefault(wait["rank"], (wait["caused_by"], wait["root_rank"]))
    assert [longest[rank] for rank in range(5)] == [(rank + 1, 5) for rank in range(5)]
    costs = sum(root["cost_ns"] for root in result["root_causes"])
    assert costs == sum(wait["total_ns"] for wait in result["waits"])


def test_a_slow_rank_that_moves_is_told_from_one_that_stays(runs):
    moving, steady = report(runs("moving_straggler")), report(runs("straggler"))
    assert (moving["iterations"]["source"], moving["iterations"]["count"]) == ("communication", 20)
    assert [row["slowest_rank"] for row in moving["imbalance_series"]] == [0, 1, 2, 3] * 5
    assert moving["imbalance"][0]["pattern"] == "moving"
    assert (steady["imbalance"][0]["pattern"], steady["imbalance"][0]["ranks"]) == ("steady", [2])


@pytest.mark.parametrize("scenario", ["straggler", "moving_straggler", "chain"])
def test_a_balanced_run_is_predicted_to_take_the_mean_work(runs, scenario):
    result = report(runs(scenario), "--what-if", "balanced")
    work = [rank["useful_ns"] for rank in result["ranks"]]
    assert result["what_if"][0]["predicted_ns"] == pytest.approx(sum(work) / len(work), rel=0.1)


@pytest.mark.parametrize(
    ("scenario", "pattern"),
    [
        ("message", "late_sender"),
        ("probe", "late_sender"),
        ("matched_probe", "late_sender"),
        ("polling", "late_sender"),
        ("synchronous_send", "late_receiver"),
        ("allreduce", "collective"),
        ("nonblocking_barrier", "collective"),
        ("broadcast", "late_broadcast"),
        ("reduce", "early_reduce"),
    ],
)
def test_a_planted_wait_is_within_five_percent(tmp_path, scenario, pattern):
    job = record(tmp_path, 2, program("mpi_faults"), scenario)
    delay = int(printed_values(job.stdout)[0]["delay_ns"])
    result = report(tmp_path)
    wait = result["waits"][0]
    assert (wait["pattern"], wait["rank"], wait["caused_by"]) == (pattern, 0, 1)
    # A pause between two polls is work, and a busy machine makes some of those long.
    unseen = result["ranks"][0]["useful_ns"] if scenario == "polling" else 0
    assert wait["total_ns"] + unseen == pytest.approx(delay, rel=0.05)
    assert wait["total_ns"] > delay / 2
    assert wait["total_ns"] <= result["ranks"][0]["wait_ns"] <= result["ranks"][0]["mpi_ns"]


def test_a_planted_critical_path_has_each_share_within_five_points(tmp_path):
    record(tmp_path, 4, program("mpi_faults"), "relay")
    result = report(tmp_path)
    elapsed = result["run"]["elapsed_ns"]
    on_path = [rank["critical_path_ns"] for rank in result["ranks"]]
    assert [time / elapsed for time in on_path] == pytest.approx([0.5, 0, 0.3, 0.2], abs=0.05)
    assert sum(on_path) == sum(row["total_ns"] for row in result["critical_path"]) == elapsed


def test_the_uneven_solver_is_predicted_to_take_what_the_even_one_does(tmp_path):
    uneven, even = (
        report(shutil.copytree(FIXTURES / "format-4" / f"solver-{name}", tmp_path / name))
        for name in ("uneven", "even")
    )
    balanced = next(row for row in uneven["what_if"] if row["change"] == "balanced")
    assert uneven["run"]["elapsed_ns"] > 1.2 * even["run"]["elapsed_ns"]
    assert balanced["predicted_ns"] == pytest.approx(even["run"]["elapsed_ns"], rel=0.1)
    assert uneven["findings"][0]["gain_ns"] == pytest.approx(balanced["gain_ns"], rel=0.05)
    assert even["findings"] == []


def test_the_text_and_the_summary_say_what_to_try(tmp_path):
    job = record(tmp_path, 4, program("mpi_faults"), "straggler")
    finding = report(tmp_path)["findings"][0]
    text = " ".join(run(TCMPI, "report", tmp_path).stdout.split())
    for words in (finding["message"], *finding["evidence"], "Try: " + finding["advice"]):
        assert words in text
    assert "try: " + finding["advice"] in " ".join(job.stderr.split())


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--what-if", "faster"], "there are balanced, instant-network"),
        (["--what-if", "call:MPI_Allreduce=0"], "how many times faster"),
        (["--what-if", "call:MPI_Send=2"], "the longest are 'MPI_Allreduce'"),
        (["--range", "loop"], "no range is named 'loop'"),
        (["--range", "loop", "--from", "1ms"], "excludes"),
    ],
)
def test_a_bad_question_is_refused_with_its_cause(runs, options, complaint):
    refused = run(TCMPI, "report", runs("straggler"), *options, status=2)
    assert complaint in refused.stderr
    assert refused.stdout == ""


def test_totals_give_no_waits_and_no_prediction(tmp_path):
    record(tmp_path, 2, "--summary", SOLVER, "--cpu", "--size", 256, "--iterations", 20)
    result = report(tmp_path)
    for name in ("waits", "root_causes", "critical_path", "what_if", "iterations", "imbalance"):
        assert result[name] is None
        assert "--summary" in result["why_empty"][name]
    assert result["ranks"][0]["wait_ns"] is result["ranks"][0]["critical_path_ns"] is None
    assert "--summary" in run(TCMPI, "report", tmp_path, "--what-if", "balanced", status=2).stderr


# The atoms fill the left half of the box, so that one rank has nine tenths of them.
LOPSIDED_MELT = """
units lj
processors 2 1 1
lattice fcc 0.8442
region box block 0 30 0 10 0 10
region left block 2 17 0 10 0 10
create_box 1 box
create_atoms 1 region left
mass 1 1.0
velocity all create 0.5 1 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
neigh_modify every 20 delay 0 check no
fix 1 all nve
{}
run 400
"""


def test_lammps_is_predicted_to_gain_from_its_own_balancing(tmp_path):
    def melt(name, command):
        (tmp_path / f"{name}.in").write_text(LOPSIDED_MELT.format(command))
        record(tmp_path / name, 2, installed("lmp"), "-in", f"{name}.in", cwd=tmp_path)
        return report(tmp_path / name, "--what-if", "balanced")

    lopsided, balanced = melt("lopsided", ""), melt("balanced", "balance 1.0 shift x 20 1.0")
    predicted = lopsided["what_if"][0]["predicted_ns"]
    print(f"predicted {predicted} ns, measured {balanced['run']['elapsed_ns']} ns")
    assert (lopsided["findings"][0]["id"], lopsided["findings"][0]["ranks"]) == ("straggler", [0])
    assert 0.5 < predicted / lopsided["run"]["elapsed_ns"] < 0.8

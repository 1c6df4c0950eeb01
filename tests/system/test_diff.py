"""`tcmpi diff` on real runs whose difference is known beforehand."""

import csv
import io
import json
import re
import shutil

import pytest
from harness import (
    FIXTURES,
    ROOT,
    SOLVER,
    TCMPI,
    by_name,
    printed_values,
    program,
    record,
    report,
    run,
)


def diff(before, after, *options, status=0):
    return json.loads(run(TCMPI, "diff", before, after, "--json", *options, status=status).stdout)


def limits(*texts):
    return [word for text in texts for word in ("--fail-on", text)]


def of_kind(result, kind):
    return by_name(row for row in result["changes"] if row["kind"] == kind)


@pytest.fixture
def recorded(tmp_path):
    """Copies a fixture, since a merge writes into its run."""
    return lambda version, name: shutil.copytree(
        FIXTURES / f"format-{version}" / name, tmp_path / name
    )


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """An even run, one in which rank 1 sleeps 2 s longer, and by how much it really did."""
    even, uneven = tmp_path_factory.mktemp("even"), tmp_path_factory.mktemp("uneven")
    record(even, 2, program("planted_imbalance"), "sleep", 2, 400, 400)
    job = record(uneven, 2, program("planted_imbalance"), "sleep", 2, 400, 1400)
    worked = sorted(int(rank["worked_ns"]) for rank in printed_values(job.stdout))
    return even, uneven, worked[1] - worked[0]


def test_a_planted_sleep_shows_as_the_other_ranks_wait(planted):
    even, uneven, lead = planted
    result = diff(even, uneven)
    largest = result["changes"][0]
    assert (largest["name"], largest["state"]) == ("MPI_Barrier", "both")
    assert largest["calls_before"] == largest["calls_after"] == 3
    assert largest["change_ns"] == pytest.approx(lead / 2, rel=0.5)
    assert not {"MPI_Init", "MPI_Finalize"} & set(by_name(result["changes"]))
    assert by_name(result["efficiencies"])["load_balance"]["change"] < 0
    elapsed = [report(one)["run"]["elapsed_ns"] for one in (even, uneven)]
    assert [one["elapsed_ns"] for one in result["runs"]] == elapsed
    assert result["run"]["change_ns"] == elapsed[1] - elapsed[0]
    assert result["run"]["passed"] is result["run"]["speedup"] is None
    text = run(TCMPI, "diff", even, uneven).stdout
    assert " ".join(text.split()).startswith(result["run"]["verdict"])


def test_a_regression_fails_and_names_each_limit(planted):
    even, uneven, _ = planted
    broken = ["20%", "elapsed=500ms", "call=10%", "call:MPI_Bar*=100ms", "efficiency=5%"]
    options = limits(*broken, "elapsed=1h")
    result = diff(even, uneven, *options, status=3)
    assert result["run"]["passed"] is False
    assert {row["limit"] for row in result["failures"] if row["checked"]} == set(broken)
    text = run(TCMPI, "diff", *options, even, uneven, status=3).stdout
    told = run(TCMPI, "diff", even, uneven, "--csv", "changes", *options, status=3).stderr
    for limit in broken:
        assert f"  {limit}: " in text
        assert f"failed {limit}: " in told
    assert "PASSED" in run(TCMPI, "diff", uneven, even, *limits("0%", "efficiency=0%")).stdout


def test_a_run_equals_its_own_timeline(planted):
    uneven = planted[1]
    result = diff(uneven, uneven / "timeline.h5", *limits("0%", "call=0ns", "finding"))
    assert {row["change_ns"] for row in result["changes"]} == {0}
    assert result["findings"] == result["unmeasured"] == result["failures"] == []


def test_a_selection_applies_to_both_runs(planted):
    even, uneven, _ = planted
    barrier = by_name(diff(even, uneven, "--ranks", "0")["changes"])["MPI_Barrier"]
    for directory, key in (even, "before_ns"), (uneven, "after_ns"):
        calls = by_name(report(directory, "--ranks", "0")["mpi_calls"])
        assert barrier[key] == calls["MPI_Barrier"]["total_ns"]


@pytest.mark.parametrize(
    ("ranks", "options"), [(4, []), (4, ["--summary"]), (3, ["--ranks", "0-1"])]
)
def test_rank_counts_compare_by_the_mean_recorded_rank(tmp_path, ranks, options):
    solver = [SOLVER, "--cpu", "--size", 256, "--iterations", 50]
    record(tmp_path / "a", 2, *solver)
    record(tmp_path / "b", ranks, *options, *solver)
    result = diff(tmp_path / "a", tmp_path / "b")
    allreduce = by_name(result["changes"])["MPI_Allreduce"]
    assert allreduce["calls_before"] == allreduce["calls_after"] >= 50
    if "--ranks" in options:  # the ranks that were left out may have run for longer
        assert result["run"]["speedup"] is None
        return
    before, after = (one["elapsed_ns"] for one in result["runs"])
    assert result["run"]["speedup"] == pytest.approx(before / after)
    assert result["run"]["scaling_efficiency"] == pytest.approx(before / after * 2 / ranks)


def test_an_uneven_gpu_run_differs_in_its_kernels_and_findings(recorded):
    even, uneven = recorded(1, "gpu-even"), recorded(1, "gpu-uneven")
    result = diff(even, uneven, *limits("finding"), status=3)
    kernels = of_kind(result, "kernel")
    for directory, key in (even, "before_ns"), (uneven, "after_ns"):
        for kernel in report(directory)["kernels"]:
            assert kernels[kernel["name"]][key] == pytest.approx(kernel["total_ns"] / 8, abs=1)
    sizes = [abs(row["change_ns"]) for row in result["changes"]]
    assert sizes == sorted(sizes, reverse=True)
    assert "straggler" in {row["name"] for row in result["failures"]}
    assert ("straggler", "gone") in {(f["id"], f["state"]) for f in diff(uneven, even)["findings"]}
    assert {row["tree"] for row in result["efficiencies"]} == {"gpu", "host"}


def test_cuda_that_was_left_out_is_not_gone(recorded):
    whole, blind = recorded(2, "gpu-stop"), recorded(2, "gpu-left-out")
    result = diff(whole, blind, *limits("kernel=10%"), status=3)
    assert of_kind(result, "kernel")
    for kernel in of_kind(result, "kernel").values():
        assert kernel["state"] is kernel["after_ns"] is kernel["change_ns"] is None
    assert [row["checked"] for row in result["failures"]] == [False]
    assert "--trace left it out" in result["failures"][0]["message"]
    assert "unavailable in B: --trace" in run(TCMPI, "diff", whole, blind).stdout
    assert "unavailable in B" in run(TCMPI, "diff", whole, blind, "--csv", "changes").stderr


def test_a_summary_has_nccls_calls_and_not_their_time(recorded):
    result = diff(
        recorded(3, "gpu-nccl"), recorded(3, "gpu-nccl-summary"), *limits("nccl=5%"), status=3
    )
    allreduce = of_kind(result, "nccl")["AllReduce"]
    assert allreduce["state"] == "both"
    assert allreduce["after_ns"] is allreduce["change_ns"] is None
    assert not any(row["checked"] for row in result["failures"])


def test_a_killed_run_passes_no_limit(recorded):
    runs = recorded(2, "exchange"), recorded(2, "killed")
    assert "B is incomplete" in diff(*runs)["run"]["verdict"]
    failure = diff(*runs, *limits("elapsed=1h"), status=3)["failures"][0]
    assert failure["message"] == "cannot be checked: B is incomplete"


def test_ranges_fold_and_their_names_stay_text(tmp_path):
    names = ["=cmd|'/c calc'!A0", 'a,"b"\nc', "\x1b[2J\x07", "x" * 10_000, b"\xff\xfe"]
    runs = tmp_path / "a", tmp_path / "b"
    record(runs[0], 0, program("ranges"), "Batch 1", "Batch 2")
    record(runs[1], 0, program("ranges"), "Batch 50", *names)
    ranges = of_kind(diff(*runs), "range")
    assert (ranges["Batch #"]["calls_before"], ranges["Batch #"]["calls_after"]) == (2, 1)
    assert ranges["sleep"]["kernel_after_ns"] is None
    assert {ranges[name]["state"] for name in names[:-1]} == {"new"}
    options = ["--top", 0, *limits("range=0ns")]
    text, *others = (
        run(TCMPI, "diff", *runs, *options, *form, status=3)
        for form in ([], ["--json"], ["--csv", "changes"])
    )
    for job in (text, *others):
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", job.stdout + job.stderr)
    assert max(map(len, text.stdout.splitlines())) <= 160
    assert "'" + names[0] in by_name(csv.DictReader(io.StringIO(others[1].stdout)))


def test_every_json_key_is_documented(planted):
    documentation = (ROOT / "docs" / "diff.md").read_text()
    for name in diff(*planted[:2]).keys() - {"why_empty"}:
        header = run(TCMPI, "diff", *planted[:2], "--csv", name).stdout.partition("\n")[0]
        row = re.search(rf"^\| `{name}(\[\])?` \|(.*)", documentation, re.MULTILINE)
        assert row, name
        for key in header.split(","):
            assert f"`{key}`" in row[2]


@pytest.mark.parametrize(
    ("options", "hint"),
    [
        (limits("5"), "such as 5%"),
        (limits(""), "such as 5%"),
        (limits("kernels=5%"), "elapsed, kernel, call"),
        (limits("5%,kernel=5%"), "one limit for each"),
        (limits("call:MPI_Init=5%"), "outside the run time"),
        (["--from", "soon"], "1.5s"),
        (["third"], "not expected"),
    ],
)
def test_wrong_usage_is_refused_before_any_merge(recorded, options, hint):
    directory = recorded(2, "exchange")
    assert hint in run(TCMPI, "diff", directory, directory, *options, status=2).stderr
    assert not (directory / "timeline.h5").exists()


def test_what_the_runs_lack_is_named(recorded, tmp_path):
    a, b = recorded(2, "exchange"), recorded(1, "hosts")
    assert "nowhere" in run(TCMPI, "diff", a, tmp_path / "nowhere", status=1).stderr
    assert not (a / "timeline.h5").exists()
    (tmp_path / "notes").write_text("not a timeline")
    assert "notes" in run(TCMPI, "diff", a, tmp_path / "notes", status=1).stderr
    for options, hint in [
        (limits("call:MPI_Sned=5%"), "neither run has 'MPI_Sned'"),
        (["--ranks", "2"], f"{b}: there is no rank 2"),
        (["--csv", "nothing"], "the tables are run, "),
    ]:
        assert hint in run(TCMPI, "diff", a, b, *options, status=2).stderr

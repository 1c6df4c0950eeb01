"""The three formats, NVTX ranges, and names that must stay text."""

import csv
import io
import re

import pytest
from files import timeline
from harness import ROOT, SOLVER, TCMPI, by_name, program, record, report, run

PROMISED_KEYS = {
    "run": "ranks complete elapsed_ns events dropped_events warnings",
    "ranks": "rank host useful_ns mpi_ns wait_ns critical_path_ns clock_offset_ns clock_error_ns",
    "mpi_calls": "name calls total_ns",
    "messages": "matched unmatched backwards",
    "traffic": "layer kind from to messages bytes",
    "efficiency": "load_balance communication parallel basis host gpu",
}


@pytest.fixture(scope="module")
def solver(tmp_path_factory):
    directory = tmp_path_factory.mktemp("solver")
    record(directory, 4, SOLVER, "--cpu", "--size", 256, "--iterations", 50, "--uneven")
    return directory


def table(directory, name, *options):
    text = run(TCMPI, "report", directory, "--csv", name, *options).stdout
    return list(csv.DictReader(io.StringIO(text)))


def test_json_has_the_promised_keys_and_null_for_what_is_not_measured(solver):
    result = report(solver)
    for name, keys in PROMISED_KEYS.items():
        row = result[name][0] if isinstance(result[name], list) else result[name]
        assert set(keys.split()) <= set(row)
    assert result["ranks"][0]["kernel_ns"] is result["efficiency"]["gpu"] is result["nccl"] is None
    for rank in result["ranks"]:
        assert rank["useful_ns"] + rank["mpi_ns"] + rank["stall_ns"] == result["run"]["elapsed_ns"]


def test_every_json_key_is_documented(solver):
    documentation = (ROOT / "docs" / "report.md").read_text()
    for name in report(solver)["why_empty"].keys() | PROMISED_KEYS.keys() | {"collectives"}:
        header = run(TCMPI, "report", solver, "--csv", name).stdout.partition("\n")[0]
        for key in filter(None, [name, *header.split(",")]):
            assert f"`{key}`" in documentation or f"`{key}[]`" in documentation


@pytest.mark.parametrize("name", ["ranks", "mpi_calls", "traffic", "collectives"])
def test_csv_says_what_json_says(solver, name):
    rows = report(solver)[name]
    assert rows
    for cells, row in zip(table(solver, name), rows, strict=True):
        assert list(cells) == list(row)
        for key, value in row.items():
            assert cells[key] == "" if value is None else type(value)(cells[key]) == value


def test_without_a_gpu_its_tables_say_why_they_are_empty(solver):
    result, text = report(solver), run(TCMPI, "report", solver).stdout
    for name in ("kernels", "copies", "cuda_calls", "devices", "stream_concurrency"):
        assert result[name] == []
        assert "no rank started CUDA" in result["why_empty"][name]
        assert "no rank started CUDA" in run(TCMPI, "report", solver, "--csv", name).stderr
    assert "Kernels\n  none: no rank started CUDA" in text


def test_text_leads_with_the_verdict(solver):
    text = run(TCMPI, "report", solver).stdout
    assert " ".join(text.split()).startswith(report(solver)["run"]["verdict"])


def test_two_windows_add_up_to_the_whole(solver):
    whole = report(solver)
    middle = f"{(whole['run']['from_ns'] + whole['run']['to_ns']) // 2}ns"
    halves = [report(solver, option, middle, "--ranks", "1-2") for option in ("--to", "--from")]
    assert [rank["rank"] for rank in halves[0]["ranks"]] == [1, 2]
    assert sum(half["ranks"][0]["mpi_ns"] for half in halves) == whole["ranks"][1]["mpi_ns"]
    assert sum(half["messages"]["matched"] for half in halves) == whole["messages"]["matched"]


@pytest.mark.parametrize(
    ("options", "hint"),
    [
        (["--csv", "nothing"], "the tables are run, "),
        (["--from", "soon"], "1.5s"),
        (["--from", "nan"], "1.5s"),
        (["--from", "900s"], "leave no time"),
        (["--ranks", "4"], "ranks 0 to 3"),
        (["--ranks", "0..3"], "0-3,7"),
        (["--json", "--csv", "ranks"], "excludes"),
    ],
)
def test_wrong_options_say_what_is_right(solver, options, hint):
    assert hint in run(TCMPI, "report", solver, *options, status=2).stderr


def test_nvtx_ranges_need_neither_cuda_nor_mpi(tmp_path):
    record(tmp_path, 0, program("ranges"))
    ranges = by_name(report(tmp_path)["ranges"])
    assert set(ranges) == {"outer", "sleep", "registered", "wide é€😀", "never closed"}
    assert ranges["sleep"]["calls"] == 3
    assert ranges["outer"]["host_ns"] > ranges["sleep"]["host_ns"] >= 60e6
    assert ranges["sleep"]["kernel_ns"] is None
    assert ranges["registered"]["domain"] == "library"
    assert ranges["registered"]["host_ns"] >= 1e6
    rows = timeline(tmp_path)["range"]
    assert [row["name"] for row in rows if row["never_ended"]] == ["never closed"]
    assert [row["name"] for row in rows if row["kind"] == 2] == ["mark"]


def test_names_stay_text_in_every_format(tmp_path):
    names = ["=cmd|'/c calc'!A0", 'a,"b"\nc', "\x1b[2J\x07", "x" * 10_000, b"\xff\xfe"]
    job = record(tmp_path, 0, program("ranges"), *names)
    assert {*names[:-1], r"\xff\xfe"} <= set(by_name(report(tmp_path)["ranges"]))
    assert {"'" + names[0], r'a,"b"\x0ac', names[3]} <= set(by_name(table(tmp_path, "ranges")))
    outputs = [
        run(TCMPI, "report", tmp_path, *o).stdout for o in ([], ["--json"], ["--csv", "ranges"])
    ]
    for output in [job.stderr, *outputs]:
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", output)
    assert max(map(len, outputs[0].splitlines())) <= 160

"""Calls are traced back to the lines that made them, or to nothing."""

import shutil
import signal

import pytest
from harness import ROOT, TCMPI, program, record, report, run

SOURCE = ROOT / "tests" / "programs" / "call_sites.cpp"

pytestmark = pytest.mark.skipif("libdw" not in run("ldd", TCMPI).stdout, reason="needs libdw")


def line_of(mark):
    lines = SOURCE.read_text().splitlines()
    (number,) = [n for n, line in enumerate(lines, 1) if line.endswith(f"// {mark}")]
    return number


def sites(directory, *names):
    return [row for row in report(directory)["call_sites"] if row["name"] in names]


@pytest.mark.parametrize("options", [[], ["--summary"]])
def test_each_line_has_its_own_row_even_when_inlined_or_polling(tmp_path, options):
    record(tmp_path, 2, *options, program("call_sites"), "lines")
    rows = sites(tmp_path, "MPI_Barrier", "MPI_Iprobe")
    assert {(row["file"], row["module"]) for row in rows} == {
        (str(SOURCE), str(program("call_sites")))
    }
    assert {row["line"]: (row["function"], row["calls"]) for row in rows} == {
        line_of("in the loop"): ("physics::advance(int)", 6),
        line_of("first poll"): ("physics::advance(int)", 600),
        line_of("second poll"): ("physics::advance(int)", 300),
        line_of("inlined"): ("physics::synchronise()", 4),
    }
    assert (
        f"call_sites.cpp:{line_of('inlined')} in physics::" in run(TCMPI, "report", tmp_path).stdout
    )


def test_the_sites_add_up_to_the_functions(tmp_path):
    record(tmp_path, 2, program("exchange"), "completions")
    result = report(tmp_path)
    for function in result["mpi_calls"]:
        rows = [row for row in result["call_sites"] if row["name"] == function["name"]]
        for key in ("calls", "total_ns"):
            assert sum(row[key] for row in rows) == function[key]


@pytest.mark.parametrize("fate", ["has changed since the run", "is missing"])
def test_a_program_that_is_no_longer_the_one_that_ran_gives_addresses_only(tmp_path, fate):
    copy = shutil.copy(program("call_sites"), tmp_path / "solver")
    record(tmp_path / "run", 0, "--no-merge", copy, "lines")
    copy.unlink() if fate == "is missing" else shutil.copy(program("exchange"), copy)
    rows = sites(tmp_path / "run", "MPI_Barrier")
    assert sum(row["calls"] for row in rows) == 4
    for row in rows:
        assert (row["function"], row["file"], row["line"]) == (None, None, None)
        assert row["place"] == f"solver+{row['address']:#x} ({fate})"


def test_the_timeline_keeps_the_names_when_the_program_is_gone(tmp_path):
    copy = shutil.copy(program("call_sites"), tmp_path / "solver")
    record(tmp_path / "run", 0, copy, "lines")
    copy.unlink()
    assert line_of("inlined") in {row["line"] for row in sites(tmp_path / "run", "MPI_Barrier")}


def test_a_library_that_came_and_went_in_a_killed_job_is_named(tmp_path):
    library = program("libmpi_plugin.so")
    arguments = ["passing_library", f"./{library.name}"]
    record(
        tmp_path, 0, program("call_sites"), *arguments, cwd=library.parent, status=-signal.SIGKILL
    )
    found = {row["function"]: row["module"] for row in sites(tmp_path, "MPI_Comm_rank")}
    assert found["own_rank"] == str(library)

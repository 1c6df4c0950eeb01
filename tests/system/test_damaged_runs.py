"""What is wrong with a run is named, and the rest is still reported."""

import shutil

import h5py
import pytest
from harness import SOLVER, TCMPI, calls, record, report, run, traffic, warnings

JOB = [SOLVER, "--cpu", "--size", 64, "--iterations", 10]


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    directory = tmp_path_factory.mktemp("originals")
    for name in ("ours", "theirs"):
        record(directory / name, 4, "--no-merge", *JOB)
    return directory


@pytest.fixture
def ours(originals, tmp_path):
    return shutil.copytree(originals / "ours", tmp_path / "run")


def edited(change):
    def edit(path, _):
        with h5py.File(path, "r+") as file:
            change(file)

    return edit


def drop_a_value(file):
    values = file["mpi_call/thread"][1:]
    del file["mpi_call/thread"]
    file["mpi_call/thread"] = values


DAMAGE = {
    "no usable file": lambda path, _: path.unlink(),
    "is cut short": lambda path, _: path.write_bytes(path.read_bytes()[:9000]),
    "is empty": lambda path, _: path.write_bytes(b""),
    "is not an HDF5 file": lambda path, _: path.write_text("rank,time\n" * 500),
    "is not a tcmpi-rank file": lambda path, _: h5py.File(path, "w").close(),
    "is from another run": lambda path, other: shutil.copy(other / path.name, path),
    "holds rank 1": lambda path, _: shutil.copy(path.with_name("rank-1.h5"), path),
    "use a newer tcmpi": edited(lambda file: file.attrs.modify("format_version", 99)),
    "claims to be rank 2 of": edited(lambda file: file.attrs.modify("world_size", 1 << 40)),
    "clock anchors": edited(lambda file: file.pop("anchor")),
    "is damaged at mpi_call/thread": edited(drop_a_value),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_bad_rank_file_is_named_and_the_rest_reported(ours, originals, cause):
    DAMAGE[cause](ours / "rank-2.h5", originals / "theirs")
    result = report(ours)
    assert any(cause in line and "rank-2.h5" in line for line in result["run"]["warnings"])
    assert "reporting on 3 of 4 ranks" in warnings(result)
    assert (result["run"]["complete"], result["run"]["ranks"]) == (False, 4)
    assert [rank["useful_ns"] is None for rank in result["ranks"]] == [False, False, True, False]
    assert calls(result)["MPI_Waitall"] == 30
    assert result["messages"] == {"matched": 20, "unmatched": 40, "backwards": 0}
    assert traffic(result)[2, 1] == traffic(result)[1, 2] == (10, 10 * 66 * 8)
    assert "This run is incomplete." in run(TCMPI, "report", ours).stdout
    assert "rank-2.h5" in run(TCMPI, "report", ours, "--csv", "ranks").stderr


def test_a_foreign_rank_0_does_not_take_over_a_bare_directory(ours, originals):
    (ours / ".run-id").unlink()
    shutil.copy(originals / "theirs" / "rank-0.h5", ours)
    assert "rank-0.h5 is from another run" in warnings(report(ours))


def test_the_timeline_is_enough_on_its_own(ours, tmp_path):
    expected = report(ours)
    for path in ours.glob("rank-*.h5"):
        path.unlink()
    assert report(ours) == expected
    assert report(shutil.move(ours / "timeline.h5", tmp_path / "elsewhere.h5")) == expected


def test_a_damaged_timeline_is_merged_again(ours):
    expected = report(ours)
    (ours / "timeline.h5").write_bytes((ours / "timeline.h5").read_bytes()[:5000])
    assert "is cut short" in run(TCMPI, "report", ours / "timeline.h5", status=1).stderr
    assert report(ours) == expected


def test_a_fuller_timeline_is_kept_when_rank_files_go(ours):
    expected = report(ours)
    for rank in (3, 2):
        (ours / f"rank-{rank}.h5").unlink()
        assert "an earlier merge had 4 ranks" in warnings(report(ours))
    assert report(ours / "timeline.previous.h5") == expected


@pytest.mark.parametrize("command", ["merge", "report"])
def test_what_is_no_run_is_an_error_that_names_it(tmp_path, command):
    assert "holds no rank files" in run(TCMPI, command, tmp_path, status=1).stderr
    assert "absent: No such file" in run(TCMPI, command, tmp_path / "absent", status=1).stderr
    (tmp_path / "rank-0.h5").touch()
    assert "rank-0.h5 is empty" in run(TCMPI, command, tmp_path, status=1).stderr

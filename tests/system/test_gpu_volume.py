"""Pauses and summaries of GPU work: in runs that were recorded on a GPU, and in live ones."""

import shutil

import pytest
from gpu import keep_recording, live_only
from harness import FIXTURES, SOLVER, by_name, calls, printed_values, program, record, report

SOLVE = [SOLVER, "--size", 32768, "--iterations", 20, "--counts", "--weight", 3, "--slow-rank", 1]
OPTIONS = {
    "stop": [],
    "start-paused": ["--capture-range", "cudaProfilerApi"],
    "range": ["--capture-range", "step"],
    "range-summary": ["--capture-range", "step", "--summary"],
    "left-out": ["--trace", "mpi,nvtx", "--start-paused"],
}
MILLISECOND = 1_000_000


@pytest.fixture(params=["recorded", pytest.param("live", marks=live_only)])
def recording(request, tmp_path):
    def get(name):
        directory = tmp_path / "run"
        if request.param == "recorded":
            return shutil.copytree(FIXTURES / "format-2" / f"gpu-{name}", directory)
        if name == "solver-summary":
            result = record(directory, 2, "--summary", *SOLVE)
        else:
            result = record(directory, 0, *OPTIONS[name], program("gpu_pauses"))
        keep_recording(directory, name, result.stdout)
        return directory

    return get


def kernels(result):
    assert result["run"]["complete"], result["run"]["warnings"]
    return {name.split("(")[0]: count for name, count in calls(result, "kernels").items()}


def test_cuda_profiler_stop_pauses(recording):
    expected = {"before_start": 3, "before_range": 4, "in_range": 5, "after_range": 6}
    assert kernels(report(recording("stop"))) == expected


def test_cuda_profiler_start_ends_a_first_pause(recording):
    result = report(recording("start-paused"))
    assert kernels(result) == {"before_range": 4, "in_range": 5, "after_range": 6}
    assert 50 * MILLISECOND < result["run"]["elapsed_ns"] < 70 * MILLISECOND
    assert result["devices"][0]["kernel_ns"] == pytest.approx(50 * MILLISECOND, rel=0.02)


@pytest.mark.parametrize("name", ["range", "range-summary"])
def test_a_capture_range_keeps_what_it_launched_and_nothing_later(recording, name):
    result = report(recording(name))
    assert kernels(result) == {"in_range": 5}
    assert result["kernels"][0]["total_ns"] == pytest.approx(50 * MILLISECOND, rel=0.02)
    assert calls(result, "cuda_calls")["cudaLaunchKernel"] == 5


def test_cuda_that_is_left_out_is_unavailable_and_still_steers(recording):
    result = report(recording("left-out"))
    assert (result["kernels"], result["why_empty"]["kernels"]) == (None, "--trace left it out")
    assert calls(result, "ranges") == {"step": 1}


def test_a_summary_has_the_solvers_own_counts_and_names_the_slow_rank(recording):
    directory = recording("solver-summary")
    result = report(directory)
    issued = printed_values((directory / "stdout.txt").read_text())
    assert sum(kernels(result).values()) == sum(int(rank["kernels"]) for rank in issued)
    copies = [row for row in result["copies"] if row["direction"] != "memset"]
    assert sum(row["bytes"] for row in copies) == sum(int(rank["copied_bytes"]) for rank in issued)
    assert (result["efficiency"]["basis"], result["efficiency"]["slowest_rank"]) == ("gpu", 1)
    assert result["efficiency"]["load_balance"] == pytest.approx(2 / 3, abs=0.05)
    busy = sum(rank["kernel_ns"] for rank in result["ranks"])
    assert busy == pytest.approx(sum(row["total_ns"] for row in result["kernels"]), rel=0.05)
    waited = sum(rank["cuda_blocked_ns"] for rank in result["ranks"])
    assert waited >= by_name(result["cuda_calls"])["cudaStreamSynchronize"]["total_ns"] * 0.99
    assert result["devices"][0]["overlap"] is result["stream_concurrency"] is None

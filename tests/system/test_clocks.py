"""Ranks in time namespaces, whose clocks are apart by exactly what was planted."""

import os

import h5py
import numpy as np
import pytest
from files import File, read_table, rewrite, timeline
from harness import SOLVER, TCMPI, mpirun, program, report, run

UNSHARE = ["unshare", "--time", "--fork"]
pytestmark = [
    pytest.mark.skipif(
        run(*UNSHARE, "true", status=None).returncode != 0, reason="needs time namespaces"
    ),
    pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores"),
]

HOUR = 3600
CHATTY = [SOLVER, "--cpu", "--size", 256, "--iterations", 20000]


def launch(directory, offsets, *command, options=(), inside=False):
    own_offset = (
        f"offsets=({' '.join(map(str, offsets))}); offset=${{offsets[OMPI_COMM_WORLD_RANK]}}"
    )
    namespace = [
        "bash",
        "-c",
        f'{own_offset}; exec {" ".join(UNSHARE)} --monotonic $offset "$@"',
        "bash",
    ]
    tcmpi = [TCMPI, "-o", directory, *options]
    run(*mpirun(len(offsets)), *(tcmpi + namespace if inside else namespace + tcmpi), *command)
    return report(directory)


def assert_recovered(result, offsets):
    assert result["messages"]["backwards"] == result["run"]["violations_after_alignment"] == 0
    for rank, offset in zip(result["ranks"], offsets):
        error = abs(rank["clock_offset_ns"] - (offset - offsets[0]) * 10**9)
        print(f"rank {rank['rank']}: error {error} ns, bound {rank['clock_error_ns']} ns")
        assert error <= 2000
        assert error <= rank["clock_error_ns"] <= 10_000


@pytest.mark.parametrize("inside", [False, True])
def test_probes_align_ranks_that_hardly_talk(tmp_path, inside):
    offsets = [7 * HOUR, 2 * HOUR]
    command = [program("planted_imbalance"), "sleep", 10, 20, 100]
    result = launch(tmp_path, offsets, *command, inside=inside)
    assert_recovered(result, offsets)
    assert File(tmp_path / "rank-1.h5")["clock_probe"]
    assert result["findings"][0]["ranks"] == [1]


def test_the_programs_own_messages_suffice(tmp_path):
    offsets = [HOUR, 30 * HOUR]
    assert_recovered(launch(tmp_path, offsets, *CHATTY, options=["--no-clock-probes"]), offsets)
    assert not File(tmp_path / "rank-1.h5")["clock_probe"]


def test_the_bound_holds_where_ranks_share_cores(tmp_path):
    offsets = [HOUR, 5 * HOUR, 3 * HOUR, 9 * HOUR, 2 * HOUR]
    result = launch(tmp_path, offsets, SOLVER, "--cpu", "--size", 256, "--iterations", 2000)
    assert result["messages"]["backwards"] == 0
    for rank, offset in zip(result["ranks"], offsets):
        assert abs(rank["clock_offset_ns"] - (offset - HOUR) * 10**9) <= rank["clock_error_ns"]


def plant_drift(directory):
    """Makes rank 1's oscillator, and so its ticks and its clock, wander by 100 ppm."""
    with (
        h5py.File(directory / "rank-1.h5", "r+") as file,
        h5py.File(directory / "rank-0.h5", "r+") as peer,
    ):
        anchor = read_table(file, "anchor")
        origin = anchor["ticks"][0]
        rate = (anchor["ticks"][-1] - origin) / (anchor["monotonic"][-1] - anchor["monotonic"][0])

        def ahead_ns(ticks):
            period = 0.7e9
            return (
                100e-6 * period / (2 * np.pi) * np.sin(2 * np.pi * (ticks - origin) / rate / period)
            )

        def warp(ticks):
            return ticks + np.rint(rate * ahead_ns(ticks)).astype(np.int64)

        for name in ("mpi_call", "mpi_poll"):
            if table := read_table(file, name):
                rewrite(file, name, "start", warp(table["start"]))
                rewrite(
                    file,
                    name,
                    "duration",
                    warp(table["start"] + table["duration"]) - warp(table["start"]),
                )
        rewrite(file, "clock_probe", "received", warp(read_table(file, "clock_probe")["received"]))
        rewrite(peer, "clock_probe", "sent", warp(read_table(peer, "clock_probe")["sent"]))
        rewrite(file, "anchor", "ticks", warp(anchor["ticks"]))
        rewrite(
            file,
            "anchor",
            "monotonic",
            anchor["monotonic"] + np.rint(ahead_ns(anchor["ticks"])).astype(np.int64),
        )


def true_and_aligned_lead(directory):
    """How much later rank 1 entered each allreduce: by the shared counter, and by the timeline."""
    aligned = timeline(directory)["mpi_call"]
    entries = []
    for rank in (0, 1):
        file = File(directory / f"rank-{rank}.h5")
        first, last = file["anchor"][0], file["anchor"][-1]
        rate = (last["ticks"] - first["ticks"]) / (last["monotonic"] - first["monotonic"])
        for calls in (file["mpi_call"], [call for call in aligned if call["rank"] == rank]):
            entries.append(
                np.array([c["start"] for c in calls if c["function"] == "MPI_Allreduce"])
            )
    return (entries[2] - entries[0]) / rate, entries[3] - entries[1]


def test_drift_planted_in_the_raw_ticks_is_taken_out(tmp_path):
    launch(tmp_path, [HOUR, 4 * HOUR], *CHATTY)
    if File(tmp_path / "rank-0.h5").attributes["tick_source"] != b"counter":
        pytest.skip("the truth is the ranks' shared counter, which this machine does not use")
    truth, _ = true_and_aligned_lead(tmp_path)
    plant_drift(tmp_path)
    result = report(tmp_path)
    warped, aligned = true_and_aligned_lead(tmp_path)
    error, bound = np.abs(aligned - truth).max(), result["ranks"][1]["clock_error_ns"]
    print(f"planted {np.abs(warped - truth).max():.0f} ns, left {error:.0f} ns, bound {bound} ns")
    assert np.abs(warped - truth).max() > 10_000
    assert error <= 2000
    assert error <= bound <= 10_000
    assert result["messages"]["backwards"] == 0

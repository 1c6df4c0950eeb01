"""One-sided calls, files, topologies, threads, spawning and MPI 4, under each MPI."""

from functools import partial

import pytest
from files import function, parts_by_function
from harness import by_name, calls, report, traffic, warnings
from mpis import ALL, each_mpi, record_whole

HAVE_MPI_4 = [mpi for mpi in ALL if not mpi.name.startswith(("openmpi-4", "mpich-3"))]


@pytest.fixture(params=ALL, ids=lambda mpi: mpi.name)
def corner(request, tmp_path):
    return partial(record_whole, request.param, tmp_path / "run", "corners.cpp")


@pytest.fixture(params=HAVE_MPI_4, ids=lambda mpi: mpi.name)
def mpi_4(request, tmp_path):
    return partial(record_whole, request.param, tmp_path, "mpi_4.cpp")


def collectives(result):
    keys = ("operations", "bytes_sent", "bytes_received")
    return {row["name"][4:]: tuple(row[key] for key in keys) for row in result["collectives"]}


def test_one_sided_calls_have_their_target_and_their_bytes_each_way(corner):
    # Open MPI 4.1's default component crashes on a compare-and-swap within a node.
    result, file = corner("one_sided", env={"OMPI_MCA_osc": "^rdma,ucx"})
    assert {(row["rank"], row["target"]) for row in file["one_sided"]} == {(0, 1)}
    assert [
        (function(file, row, "call")[4:], row["bytes_sent"] / 8, row["bytes_received"] / 8)
        for row in file["one_sided"]
    ] == [
        ("Put", 1, 0),
        ("Put", 0, 0),
        ("Get", 0, 2),
        ("Accumulate", 3, 0),
        ("Get_accumulate", 4, 4),
        ("Get_accumulate", 0, 5),
        ("Fetch_and_op", 1, 1),
        ("Compare_and_swap", 2, 1),
        ("Rput", 6, 0),
        ("Rget", 0, 7),
        ("Raccumulate", 8, 0),
        ("Rget_accumulate", 9, 9),
    ]
    assert traffic(result, "rma") == {(0, 1): (9, 34 * 8), (1, 0): (7, 29 * 8)}
    assert traffic(result) == {}


def assert_file_io(result, name):
    (row,) = result["file_io"]
    assert (row["name"], row["ranks"], row["opens"]) == (name, [0, 1], 2)
    assert (row["writes"], row["bytes_written"]) == (2 * 9, 2 * 45 * 4)
    assert (row["reads"], row["bytes_read"]) == (2 * 10, 2 * (45 + 3) * 4)
    assert traffic(result) == {}, "what the library sends to do its work is not the program's"
    assert set(collectives(result)) == {"File_open", "Barrier"}


def test_each_form_of_file_access_has_its_file_and_its_true_bytes(corner, tmp_path):
    result, file = corner("files", more=["a, 'file'"], cwd=tmp_path)
    assert_file_io(result, "a, 'file'")
    ended_by = {function(file, row, "end_call") for row in file["file_access"]}
    assert {"MPI_Wait", "MPI_File_read_at_all_end", "MPI_File_write_at_all_end"} <= ended_by


@pytest.mark.parametrize("mpi", [one for one in ALL if one.name.startswith("openmpi-4")])
def test_romio_calling_mpi_inside_mpi_adds_nothing(mpi, tmp_path):
    options = {"more": ["data"], "cwd": tmp_path, "env": {"OMPI_MCA_io": "^ompio"}}
    assert_file_io(
        record_whole(mpi, tmp_path / "run", "corners.cpp", "files", **options)[0], "data"
    )


@each_mpi
def test_a_summary_has_the_same_file_io(mpi, tmp_path):
    mpi.record("run", 2, "--summary", mpi.build("corners.cpp"), "files", "data", cwd=tmp_path)
    assert_file_io(report(tmp_path / "run"), "data")


def test_neighbourhood_collectives_count_only_real_neighbours(corner):
    found = parts_by_function(corner("neighbours", 3)[1], unit=4)
    assert {name: parts[1:] for name, parts in found.items() if "eighbor" in name} == {
        "Neighbor_alltoall": ([1, 2, 1], [1, 2, 1]),
        "Ineighbor_allgatherv": ([2, 2, 2], [2, 4, 2]),
        "Neighbor_allgather": ([3, 3, 3], [6, 3, 3]),
        "Neighbor_alltoallw": ([8, 4, 0], [0, 4, 8]),
    }


def test_collectives_between_two_groups_count_the_remote_group(corner):
    found = parts_by_function(corner("two_groups", 3)[1], unit=4)
    del found["Comm_split"]
    assert found == {
        "Bcast": (1, [0, 1, 0], [1, 0, 0]),
        "Reduce": (0, [0, 2, 2], [2, 0, 0]),
        "Gather": (0, [0, 3, 3], [6, 0, 0]),
        "Scatter": (1, [0, 4, 0], [4, 0, 0]),
        "Allgather": (-1, [5, 5, 5], [10, 5, 5]),
        "Alltoall": (-1, [12, 6, 6], [12, 6, 6]),
    }


def test_a_send_from_an_error_handler_is_a_message_and_the_failed_one_is_not(corner):
    assert traffic(corner("error_handler_that_sends")[0]) == {(0, 1): (1, 5)}


def test_errors_that_a_handler_swallows_leave_no_message_and_do_no_harm(corner):
    assert traffic(corner("handled_errors")[0]) == {(0, 1): (1, 2)}


def test_after_a_jump_out_of_mpi_no_time_is_claimed(tmp_path):
    ALL[0].record(tmp_path, 0, ALL[0].build("corners.cpp"), "jump_from_handler")
    result = report(tmp_path)
    assert "jumped out of an MPI call" in warnings(result)
    assert result["ranks"][0]["mpi_ns"] is None


def test_a_type_that_another_thread_frees_during_the_send_keeps_its_size(corner):
    assert traffic(corner("threads_free_a_type_in_use")[0]) == {(0, 1): (2, 12)}


def test_a_finished_wildcard_receive_that_is_freed_without_a_wait_matches(corner):
    assert corner("freed_after_a_look")[0]["messages"]["matched"] == 1


@pytest.mark.parametrize("mpi", [one for one in ALL if one.name.startswith("openmpi-4")])
def test_open_mpi_4s_own_persistent_collectives_count_too(mpi, tmp_path):
    (row,) = record_whole(mpi, tmp_path, "corners.cpp", "extension")[0]["collectives"]
    assert (row["name"], row["operations"], row["bytes_sent"]) == ("MPIX_Allreduce_init", 1, 24)


def test_a_reused_handle_brings_nothing_of_its_earlier_use(corner):
    assert traffic(corner("reused_handles")[0]) == {(0, 1): (2, 4 + 12), (1, 0): (1, 8)}


def test_threads_that_send_different_sizes_on_one_tag(corner):
    assert traffic(corner("threads_on_one_tag")[0]) == {(0, 1): (300, 600), (1, 0): (300, 600)}


@each_mpi
def test_a_spawned_process_runs_and_leaves_the_report_right(mpi, tmp_path):
    program = mpi.build("corners.cpp")
    # Open MPI reaches another job only through the network.
    env = {"OMPI_MCA_btl": "^uct,ofi,openib", "OMPI_MCA_btl_tcp_if_include": "lo"}
    if mpi.run(2, program, "spawn", env=env, status=None).returncode != 0:
        pytest.skip("this MPI cannot spawn here, even without tcmpi")
    assert "the child has run" in mpi.record(tmp_path, 2, program, "spawn", env=env).stdout
    result = report(tmp_path)
    assert (result["run"]["complete"], result["run"]["messages_with_one_end"]) == (True, 2)
    assert result["messages"] == {"matched": 1, "unmatched": 0, "backwards": 0}
    assert by_name(result["collectives"])["MPI_Barrier"]["unmatched"] == 0
    assert traffic(result) == {(0, 1): (1, 5)}


@pytest.mark.parametrize("mpi", [one for one in ALL if one.standard >= (4, 0)])
def test_large_count_calls_keep_their_names_and_meet_the_ordinary_ones(mpi, tmp_path):
    result, _ = record_whole(mpi, tmp_path, "mpi_4.cpp", "large_counts")
    assert traffic(result) == {(0, 1): (1, 3 << 30)}
    assert collectives(result) == {"Bcast": (1, 28, 28), "Allgatherv": (1, 12, 24)}
    assert calls(result)["MPI_Bcast_c"] == calls(result)["MPI_Bcast"] == 1


def test_partitioned_messages_match_in_the_order_of_their_requests(mpi_4):
    assert traffic(mpi_4("partitioned")[0]) == {(0, 1): (9, 3 * (5 + 16 + 32))}


def test_each_start_of_a_persistent_collective_is_an_operation(mpi_4):
    assert collectives(mpi_4("persistent_collectives")[0]) == {
        "Allreduce_init": (4, 4 * 24, 4 * 24),
        "Bcast_init": (4, 4 * 20, 4 * 20),
        "Barrier": (4, 0, 0),
    }


def test_a_non_blocking_exchange_is_a_send_and_a_receive(mpi_4):
    result, file = mpi_4("exchanges")
    assert traffic(result) == {(0, 1): (3, 33), (1, 0): (2, 14)}
    assert all(row["send_end_call"] >= 0 <= row["receive_end_call"] for row in file["message"])


def test_a_program_with_only_a_session_is_recorded(mpi_4):
    result, _ = mpi_4("sessions_only")
    assert traffic(result) == {(0, 1): (1, 6)}
    assert result["run"]["from_ns"] >= by_name(result["mpi_calls"])["MPI_Session_init"]["min_ns"]

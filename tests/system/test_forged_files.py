"""Files with sound checksums and absurd content are refused by name, in little time and memory."""

import os
import shutil
import struct
import zlib

import h5py
import numpy as np
import pytest
from files import read_table, rewrite
from harness import FIXTURES, TCMPI, calls, report, run, warnings

COLUMN = "mpi_call/thread"


@pytest.fixture
def ours(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    return shutil.copytree(FIXTURES / "format-2" / "exchange", tmp_path / "run")


def anew(file, **storage):
    values = file.pop(COLUMN)[:]
    file.create_dataset(COLUMN, **{"shape": values.shape, "dtype": values.dtype, **storage})


def claim_rows(file, _):
    for name in list(file["mpi_call"]):
        dtype = file["mpi_call"].pop(name).dtype
        storage = {"chunks": (1024,), "maxshape": (None,)}
        file["mpi_call"].create_dataset(name, (1 << 40,), dtype, **storage)[0] = 1


def link_elsewhere(file, pipe):
    del file[COLUMN]
    file[COLUMN] = h5py.ExternalLink(pipe, "/thread")


def link_to_itself(file, _):
    del file[COLUMN]
    file[COLUMN] = h5py.SoftLink("/" + COLUMN)


def view_elsewhere(file, pipe):
    shape = file.pop(COLUMN).shape
    layout = h5py.VirtualLayout(shape, "u4")
    layout[:] = h5py.VirtualSource(pipe, "thread", shape)
    file.create_virtual_dataset(COLUMN, layout)


def lengthen_a_string(file, _):
    file["string/length"][1] = 2**32 - 1


NOT_READ = f"stores {COLUMN} in a way that tcmpi does not read"
STORAGE = {
    "endless rows": ("more rows than it has room for", claim_rows),
    "no values": ("more rows than it has room for", lambda file, _: anew(file)),
    "external link": (f"is damaged at {COLUMN}", link_elsewhere),
    "circular link": (f"is damaged at {COLUMN}", link_to_itself),
    "virtual": (NOT_READ, view_elsewhere),
    "external": (NOT_READ, lambda file, pipe: anew(file, external=[(pipe, 0, 1 << 20)])),
    "huge chunk": (NOT_READ, lambda file, _: anew(file, chunks=(1 << 29,), maxshape=(None,))),
    "other filter": (NOT_READ, lambda file, _: anew(file, compression="lzf")),
    "text": ("does not hold integers", lambda file, _: anew(file, dtype="S4")),
    "matrix": (f"is damaged at {COLUMN}", lambda file, _: anew(file, shape=(3, 3))),
    "long string": ("is damaged at its strings", lengthen_a_string),
}


@pytest.mark.parametrize("how", STORAGE)
def test_a_table_that_is_stored_absurdly_is_refused(ours, how):
    cause, change = STORAGE[how]
    run(TCMPI, "merge", ours)
    timeline = shutil.move(ours / "timeline.h5", ours.parent / "alone.h5")
    for path in (ours / "rank-1.h5", timeline):
        with h5py.File(path, "r+") as file:
            change(file, str(ours.parent / "pipe"))
    found = report(ours)["run"]["warnings"]
    assert any("rank-1.h5" in line and cause in line for line in found), found
    assert "reporting on 2 of 3 ranks" in "\n".join(found)
    error = run(TCMPI, "report", timeline, status=1).stderr
    assert "alone.h5" in error
    assert cause in error


def test_files_that_another_tool_has_rewritten_plainly_are_read(ours):
    expected = calls(report(ours))
    for rank, storage in enumerate([{}, {"chunks": (7,), "compression": 9, "fletcher32": True}]):
        with h5py.File(ours / f"rank-{rank}.h5", "r+") as file:
            anew(file, data=file[COLUMN][:], **storage)
    result = report(ours)
    assert calls(result) == expected
    assert "damaged" not in warnings(result)


def set_value(path, column, row, value):
    table, name = column.split("/")
    with h5py.File(path, "r+") as file:
        values = read_table(file, table)[name]
        values[row] = value
        rewrite(file, table, name, values)


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("mpi_call/start", -(2**62)),
        ("mpi_call/duration", 2**63 - 1),
        ("mpi_post/bytes", 2**62),
        ("mpi_post/peer", 3),
        ("mpi_communicator/size", 2**31 - 1),
    ],
)
def test_a_record_with_an_impossible_value_is_left_out_and_counted(ours, column, value):
    set_value(ours / "rank-1.h5", column, 1, value)
    result = report(ours)
    assert f"rank-1.h5 is damaged at {column}; reporting without 1 record" in warnings(result)
    assert not result["run"]["complete"]
    assert report(ours / "timeline.h5") == result


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("mpi_call/start", 2**62),
        ("mpi_call/start", -5),
        ("mpi_call/duration", -1),
        ("mpi_call/rank", 3),
        ("rank/rank", 0),
        ("rank/last", -(2**63)),
        ("message/bytes", 2**63 - 1),
        ("message/send_call", 2**40),
        ("collective_part/collective", -1),
    ],
)
def test_a_timeline_with_an_impossible_value_is_refused_or_made_again(ours, column, value):
    expected = report(ours)
    set_value(ours / "timeline.h5", column, 1, value)
    for command in ("report", "audit"):
        error = run(TCMPI, command, ours / "timeline.h5", status=1).stderr
        assert "timeline.h5 is damaged" in error
    assert report(ours) == expected


@pytest.mark.parametrize("column", ["ticks", "monotonic", "realtime", "uncertainty"])
def test_an_impossible_clock_costs_only_its_rank(ours, column):
    set_value(ours / "rank-1.h5", f"anchor/{column}", -1, np.int64(2**63 - 1))
    found = warnings(report(ours))
    assert "rank-1.h5 is damaged at its clock anchors" in found
    assert "2 of 3 ranks" in found


def append_block(journal, kind, rows, payload):
    block = struct.pack("<3I", kind, rows, len(payload)) + payload
    with journal.open("ab") as file:
        file.write(struct.pack("<I", zlib.crc32(block)) + block)


@pytest.fixture
def journal(tmp_path):
    directory = shutil.copytree(FIXTURES / "format-2" / "killed", tmp_path / "killed")
    return next(directory.glob("*.journal"))


def test_a_journal_cannot_claim_rows_that_it_has_no_room_for(journal):
    mpi_call = 5
    for _ in range(1000):
        append_block(journal, mpi_call, 1 << 20, b"")
    error = run(TCMPI, "report", journal.parent, status=1).stderr
    assert f"{journal} is damaged: it claims more rows than it has room for" in error


def test_a_wild_string_id_costs_a_journal_nothing(journal, tmp_path):
    expected = calls(report(shutil.copytree(journal.parent, tmp_path / "sound")))
    strings, id_of_two_billion, text = 1001, b"\x80\x80\x80\x80\x0f", b"\x02x"
    append_block(journal, strings, 1, id_of_two_billion + text)
    assert calls(report(journal.parent)) == expected

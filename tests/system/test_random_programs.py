"""Random programs, each of which writes down what its plan made it do."""

from collections import Counter, defaultdict

import pytest
from files import timeline
from harness import calls, printed_values, report, warnings
from mpis import each_mpi

RANKS = 4
# MPICH's ranks spin, so that each step is slow where they share cores.
STEPS = {"openmpi": 1500, "mpich": 150}


class Ledger:
    """The entries of all ranks, and the figures that follow from them."""

    def __init__(self, paths):
        self.entries = defaultdict(list)
        for path in paths:
            for line in printed_values(path.read_text()):
                entry = {key: int(text) if text.isdigit() else text for key, text in line.items()}
                self.entries[entry["entry"]].append(entry)
        sends, receives = ({e["id"]: e for e in self.entries[end]} for end in ("send", "receive"))
        assert sends.keys() == receives.keys()
        self.messages = [(send, receives[number]) for number, send in sends.items()]

    def with_ends_recorded(self, count):
        return [ends for ends in self.messages if sum(end["recorded"] for end in ends) == count]

    def traffic(self):
        sends = [send for send in self.entries["send"] if send["recorded"]]
        totals = {}
        for kind, entries in ("p2p", sends), ("rma", self.entries["rma"]):
            for entry in entries:
                add(totals, (kind, entry["from"], entry["to"]), 1, entry["bytes"])
        return totals

    def calls(self):
        counts = Counter()
        for entry in self.entries["calls"]:
            counts[entry["call"]] += entry["count"]
        return dict(counts)

    def collectives(self):
        totals, seen = {}, set()
        for part in self.entries["collective"]:
            add(totals, part["call"], int(part["id"] not in seen), part["sent"], part["received"])
            seen.add(part["id"])
        return totals

    def pairs(self):
        return Counter(
            (send["from"], send["to"], send["tag"], send["bytes"], send["call"], receive["call"])
            for send, receive in self.with_ends_recorded(2)
        )


def add(totals, key, *figures):
    totals[key] = tuple(map(sum, zip(figures, totals.get(key, [0] * len(figures)))))


def reported_traffic(result):
    return {
        (row["kind"], row["from"], row["to"]): (row["messages"], row["bytes"])
        for row in result["traffic"]
    }


def reported_calls(result):
    return {name: count for name, count in calls(result).items() if name != "MPI_Pcontrol"}


def reported_collectives(result):
    totals = {}
    for row in result["collectives"]:
        add(totals, row["name"], row["operations"], row["bytes_sent"], row["bytes_received"])
    return totals


def reported_pairs(directory):
    file = timeline(directory)
    return Counter(
        (
            *(message[column] for column in ("sender", "receiver", "tag", "bytes")),
            *(file["mpi_call"][message[end]]["function"] for end in ("send_call", "receive_call")),
        )
        for message in file["message"]
        if message["send_call"] >= 0 and message["receive_call"] >= 0
    )


def assert_same_counts(result, ledger):
    assert reported_traffic(result) == ledger.traffic()
    assert reported_calls(result) == ledger.calls()


def assert_same_collectives(result, ledger):
    found, planned = reported_collectives(result), ledger.collectives()
    assert {name: found.get(name) for name in planned} == planned
    # The rest make communicators and windows, or synchronise.
    assert all(found[name][1:] == (0, 0) for name in found.keys() - planned.keys())


def assert_same_messages(result, ledger, directory):
    assert result["messages"]["unmatched"] == result["messages"]["backwards"] == 0
    assert result["messages"]["matched"] == len(ledger.with_ends_recorded(2))
    assert result["run"]["messages_with_one_end"] == len(ledger.with_ends_recorded(1))
    assert reported_pairs(directory) == ledger.pairs()


@pytest.fixture
def random_run(tmp_path, mpi):
    def recorded(seed, *, tcmpi_options=(), options=()):
        program = [mpi.build("random_program.cpp"), seed, STEPS[mpi.family], tmp_path / "ledger"]
        mpi.record(tmp_path / "run", RANKS, *tcmpi_options, *program, *options)
        ledger = Ledger(tmp_path / f"ledger.{rank}" for rank in range(RANKS))
        return report(tmp_path / "run"), ledger

    return recorded


@each_mpi
@pytest.mark.parametrize("seed", [1, 2])
def test_the_report_is_what_the_plan_says(tmp_path, random_run, seed):
    result, ledger = random_run(seed)
    assert result["run"]["complete"], warnings(result)
    assert len(ledger.messages) > 100
    assert_same_counts(result, ledger)
    assert_same_messages(result, ledger, tmp_path / "run")
    assert_same_collectives(result, ledger)
    assert all(row["unmatched"] == 0 for row in result["collectives"])


@each_mpi
@pytest.mark.parametrize("seed", [3, 4])
def test_ranks_that_pause_at_will_leave_no_message_unmatched(tmp_path, random_run, seed):
    result, ledger = random_run(seed, options=["--pause"])
    assert all(ledger.with_ends_recorded(count) for count in (0, 1, 2))
    assert_same_counts(result, ledger)
    assert_same_messages(result, ledger, tmp_path / "run")


@each_mpi
def test_a_summary_counts_the_same_without_matching(random_run):
    result, ledger = random_run(5, tcmpi_options=["--summary"])
    assert result["messages"]["matched"] is None
    assert_same_counts(result, ledger)
    assert_same_collectives(result, ledger)

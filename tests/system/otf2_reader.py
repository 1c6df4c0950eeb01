"""Reads an OTF2 archive through otf2-print."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from harness import installed, run

LINE = re.compile(r"([A-Z_]+) +(\d+) +(\d+)? *(.*)")
SENDS = ("MPI_SEND", "MPI_ISEND")
RECEIVES = ("MPI_RECV", "MPI_IRECV")


def reference(text, key):
    """The number in `key: "name" <3>`, or in `key: 1 ("name" <3>)`."""
    return int(re.search(rf'{key}: (?:\d+ \()?".*?" <(\d+)>', text)[1])


def quoted(text, key):
    return re.search(rf'{key}: "(.*?)" <\d+>', text)[1]


@dataclass
class Record:
    kind: str
    location: int
    rank: int
    time: int
    text: str

    def word(self, key):
        return re.search(rf"{key}: ([^\s,]+)", self.text)[1]

    def number(self, key):
        return int(self.word(key))


class Archive:
    """Fails on a warning, on regions that do not nest, and on a request that was never made."""

    def __init__(self, directory):
        printed = run(installed("otf2-print"), "-Werror", "-A", directory / "traces.otf2")
        assert printed.stderr == ""
        assert "INVALID" not in printed.stdout
        self.printed = printed.stdout
        definitions, events = printed.stdout.split("\n=== Events ")
        self.definitions = defaultdict(dict)
        for found in filter(None, map(LINE.match, definitions.split("\n"))):
            self.definitions[found[1]][int(found[2])] = found[4]
        self.ranks = {
            location: int(quoted(text, "Group").split()[1])
            for location, text in self.definitions["LOCATION"].items()
        }
        self.records = []
        for line in events.split("\n"):
            if found := LINE.match(line):
                location = int(found[2])
                self.records.append(
                    Record(found[1], location, self.ranks[location], int(found[3]), found[4])
                )
            elif "ADDITIONAL ATTRIBUTES" in line:
                self.records[-1].text += line
        self.visits = list(self._pair_regions())
        self._check_counts_and_requests()

    def of(self, *kinds):
        return [record for record in self.records if record.kind in kinds]

    def messages(self):
        """(sender, receiver, bytes) of each, with the ends paired in order, as viewers do."""
        channels = defaultdict(lambda: ([], []))
        posted = {(r.rank, r.number("Request")): r.time for r in self.of("MPI_IRECV_REQUEST")}
        for record in self.of(*SENDS, *RECEIVES):
            sends = record.kind in SENDS
            peer = self.ranks[reference(record.text, "Receiver" if sends else "Sender")]
            ends = (record.rank, peer) if sends else (peer, record.rank)
            channel = (*ends, reference(record.text, "Communicator"), record.number("Tag"))
            waited = record.kind == "MPI_IRECV"
            time = posted[record.rank, record.number("Request")] if waited else record.time
            channels[channel][not sends].append((time, record.number("Length")))
        found = Counter()
        for channel, sides in channels.items():
            sent, received = ([n for _, n in sorted(side, key=lambda e: e[0])] for side in sides)
            assert sent == received
            found.update((*channel[:2], size) for size in sent)
        return found

    def _pair_regions(self):
        """(rank, name, start, end) of each."""
        stacks = defaultdict(list)
        latest = defaultdict(int)
        for record in self.records:
            assert record.time >= latest[record.location]
            latest[record.location] = record.time
            stack = stacks[record.location]
            if record.kind == "ENTER":
                stack.append(record)
            elif record.kind == "LEAVE":
                entered = stack.pop()
                assert reference(entered.text, "Region") == reference(record.text, "Region")
                yield record.rank, quoted(record.text, "Region"), entered.time, record.time
            elif record.kind != "METRIC":
                assert 'Region: "MPI' in stack[-1].text
        assert not any(stacks.values())

    def _check_counts_and_requests(self):
        counts = Counter(record.location for record in self.records)
        for location, text in self.definitions["LOCATION"].items():
            assert f"# Events: {counts[location]}," in text
        for begins, ends in [
            ("MPI_ISEND", "MPI_ISEND_COMPLETE"),
            ("MPI_IRECV_REQUEST", "MPI_IRECV"),
            ("NON_BLOCKING_COLLECTIVE_REQUEST", "NON_BLOCKING_COLLECTIVE_COMPLETE"),
        ]:
            made, ended = (
                Counter((record.rank, record.number("Request")) for record in self.of(kind))
                for kind in (begins, ends)
            )
            assert set(made.values()) <= {1}
            assert ended <= made

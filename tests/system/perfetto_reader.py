"""Decodes a Perfetto trace with Google's protobuf library, and pairs events as Perfetto does."""

import gzip
from collections import defaultdict
from dataclasses import dataclass, field

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

# What tcmpi uses of Perfetto's messages, as "name number type". A star marks a repeated field.
MESSAGES = {
    "Trace": "packet 1 *Packet",
    "Packet": """timestamp 8 uint64, trusted_packet_sequence_id 10 uint32, track_event 11 Event,
        interned_data 12 Interned, sequence_flags 13 uint32, track_descriptor 60 Track""",
    "Track": """uuid 1 uint64, name 2 string, process 3 Process, thread 4 Thread,
        parent_uuid 5 uint64, counter 8 Counter, sibling_order_rank 12 int32""",
    "Process": "pid 1 int32, process_name 6 string",
    "Thread": "pid 1 int32, tid 2 int64, thread_name 5 string",
    "Counter": "unit 3 int32, unit_name 6 string",
    "Event": """category_iids 3 *uint64, debug_annotations 4 *Annotation, type 9 int32,
        name_iid 10 uint64, track_uuid 11 uint64, source_location_iid 34 uint64,
        double_counter_value 44 double, flow_ids 47 *fixed64, terminating_flow_ids 48 *fixed64""",
    "Annotation": "name_iid 1 uint64, int_value 4 int64, string_value_iid 17 uint64",
    "Interned": """event_categories 1 *Name, event_names 2 *Name, debug_annotation_names 3 *Name,
        source_locations 4 *Place, debug_annotation_string_values 29 *Bytes""",
    "Name": "iid 1 uint64, name 2 string",
    "Bytes": "iid 1 uint64, str 2 bytes",
    "Place": "iid 1 uint64, file_name 2 string, function_name 3 string, line_number 4 uint32",
}
BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4
STATE_CLEARED, NEEDS_STATE = 1, 2


def make_trace_class():
    known = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="export.proto")
    for message_name, fields in MESSAGES.items():
        message = file.message_type.add(name=message_name)
        for name, number, kind in map(str.split, fields.split(",")):
            label = known.LABEL_REPEATED if kind.startswith("*") else known.LABEL_OPTIONAL
            added = message.field.add(name=name, number=int(number), label=label)
            kind = kind.lstrip("*")
            if kind in MESSAGES:
                added.type, added.type_name = known.TYPE_MESSAGE, f".{kind}"
            else:
                added.type = getattr(known, f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    descriptor = pool.FindMessageTypeByName("Trace")
    if hasattr(message_factory, "GetMessageClass"):
        return message_factory.GetMessageClass(descriptor)
    return message_factory.MessageFactory(pool).GetPrototype(descriptor)


TraceMessage = make_trace_class()


@dataclass(eq=False)
class Slice:
    rank: int
    track: str
    category: str
    name: str
    start: int
    end: int
    parent: "Slice | None"
    arguments: dict = field(default_factory=dict)
    place: object = None


class Trace:
    """Fails on whatever Perfetto would drop or count as an error."""

    def __init__(self, path):
        content = path.read_bytes()
        if path.suffix == ".gz":
            content = gzip.decompress(content)
        self.slices, self.flows, self.processes = [], [], {}
        self.counters = defaultdict(list)  # by rank and name
        self._owners = {}
        self._interned = defaultdict(dict)
        self._stacks, self._open_flows = defaultdict(list), {}
        packets = TraceMessage.FromString(content).packet
        assert packets[0].sequence_flags == STATE_CLEARED
        assert {packet.trusted_packet_sequence_id for packet in packets} == {1}
        events = []
        for packet in packets:
            if packet.HasField("track_descriptor"):
                self._describe(packet.track_descriptor)
                continue
            for table, entries in packet.interned_data.ListFields():
                self._interned[table.name].update((entry.iid, entry) for entry in entries)
            events.append((packet.timestamp, packet.track_event, self._read(packet)))
        for event in sorted(events, key=lambda event: event[0]):
            self._play(*event)
        assert not any(self._stacks.values())
        assert all(source is None for source in self._open_flows.values())

    def of(self, *categories):
        return [one for one in self.slices if one.category in categories]

    def _describe(self, track):
        assert track.uuid not in self._owners
        if track.HasField("process"):
            assert track.process.pid not in self.processes
            self.processes[track.process.pid] = track.process.process_name
            owner = int(track.process.process_name.split()[1]), ""
        elif track.HasField("thread"):
            owner = int(self.processes[track.thread.pid].split()[1]), track.thread.thread_name
        else:
            owner = self._owners[track.parent_uuid][0] if track.parent_uuid else None, track.name
        self._owners[track.uuid] = owner

    def _read(self, packet):
        """Texts must have been interned by now, in the order of the file."""
        event, known = packet.track_event, self._interned
        owner = self._owners[event.track_uuid]
        if event.type not in (BEGIN, INSTANT):
            return None
        assert packet.sequence_flags == NEEDS_STATE
        category = known["event_categories"][event.category_iids[0]].name
        name = known["event_names"][event.name_iid].name
        found = Slice(*owner, category, name, packet.timestamp, packet.timestamp, None)
        for note in event.debug_annotations:
            text = note.string_value_iid
            found.arguments[known["debug_annotation_names"][note.name_iid].name] = (
                known["debug_annotation_string_values"][text].str.decode()
                if text
                else note.int_value
            )
        if event.source_location_iid:
            found.place = known["source_locations"][event.source_location_iid]
        return found

    def _play(self, time, event, found):
        stack = self._stacks[event.track_uuid]
        if event.type == COUNTER:
            self.counters[self._owners[event.track_uuid]].append((time, event.double_counter_value))
            return
        if event.type == END:
            stack.pop().end = time
            return
        assert len(stack) < 255
        found.parent = stack[-1] if stack else None
        self.slices.append(found)
        if event.type == BEGIN:
            stack.append(found)
        for flow in [*event.flow_ids, *event.terminating_flow_ids]:
            if flow in self._open_flows or flow in event.terminating_flow_ids:
                assert self._open_flows[flow] is not None
                self.flows.append((self._open_flows[flow], found))
                self._open_flows[flow] = None
            else:
                self._open_flows[flow] = found

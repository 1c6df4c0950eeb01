// The numbers of the fields and values that tcmpi uses of Perfetto's trace format, by message.
#pragma once

#include <cstdint>

namespace tcmpi::exports::perfetto::field {

using Number = std::uint32_t;

namespace trace {
constexpr Number packet = 1;
}

namespace packet {
constexpr Number timestamp = 8;
constexpr Number trusted_packet_sequence_id = 10;
constexpr Number track_event = 11;
constexpr Number interned_data = 12;
constexpr Number sequence_flags = 13;
constexpr Number track_descriptor = 60;
constexpr Number incremental_state_cleared = 1;  // a flag, as the next
constexpr Number needs_incremental_state = 2;
}  // namespace packet

namespace track {
constexpr Number uuid = 1;
constexpr Number name = 2;
constexpr Number process = 3;
constexpr Number thread = 4;
constexpr Number parent_uuid = 5;
constexpr Number counter = 8;
constexpr Number sibling_order_rank = 12;
constexpr Number process_ordering = 19;
constexpr Number thread_ordering = 20;
constexpr Number explicit_ordering = 1;  // a value of the last two
}  // namespace track

namespace process {
constexpr Number pid = 1;
constexpr Number process_name = 6;
}  // namespace process

namespace thread {
constexpr Number pid = 1;
constexpr Number tid = 2;
constexpr Number thread_name = 5;
}  // namespace thread

namespace counter {
constexpr Number unit = 3;
constexpr Number unit_name = 6;
constexpr Number size_bytes = 3;  // a value of `unit`
}  // namespace counter

namespace event {
constexpr Number category_iids = 3;
constexpr Number debug_annotations = 4;
constexpr Number type = 9;
constexpr Number name_iid = 10;
constexpr Number track_uuid = 11;
constexpr Number source_location_iid = 34;
constexpr Number double_counter_value = 44;
constexpr Number flow_ids = 47;
constexpr Number terminating_flow_ids = 48;
enum class Type : std::uint8_t { slice_begin = 1, slice_end = 2, instant = 3, counter = 4 };
}  // namespace event

namespace annotation {
constexpr Number name_iid = 1;
constexpr Number int_value = 4;
constexpr Number string_value_iid = 17;
}  // namespace annotation

namespace interned {
constexpr Number event_categories = 1;
constexpr Number event_names = 2;
constexpr Number debug_annotation_names = 3;
constexpr Number source_locations = 4;
constexpr Number debug_annotation_string_values = 29;
// In each of those:
constexpr Number iid = 1;
constexpr Number text = 2;
}  // namespace interned

namespace source_location {
constexpr Number file_name = 2;
constexpr Number function_name = 3;
constexpr Number line_number = 4;
}  // namespace source_location

}  // namespace tcmpi::exports::perfetto::field

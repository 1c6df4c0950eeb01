#include "exports/otf2/events.hpp"

#include <algorithm>
#include <bit>

#include "exports/otf2/meanings.hpp"

namespace tcmpi::exports::otf2 {
namespace {

using namespace timeline;

/// OTF2 has no value for a size that is not known.
std::uint64_t size_or_zero(std::int64_t bytes) { return std::max<std::int64_t>(bytes, 0); }

/// A rank may be both ends of a message, and each end needs its own.
std::uint64_t request_of(const Link& link) {
  const bool sends = link.role == Role::sends || link.role == Role::ends_send;
  const int kind = !is_of_message(link.role) ? 3 : sends ? 1 : 2;
  return 4 * static_cast<std::uint64_t>(link.row) + kind;
}

class EventWriter : public SliceWriter {
 public:
  explicit EventWriter(Contents& contents) : contents_(contents), excerpt_(contents.excerpt) {}

  void enter(const Slice& slice) override {
    // Attributes say what no record will.
    const bool any_loose = std::ranges::any_of(slice.links, [](Link link) { return !link.whole; });
    const Description& description = contents_.describer.describe(slice, any_loose);
    const std::size_t region =
        contents_.regions.position_of({description.name, description.category});
    if (const auto* kernel = slice.as<Kernel>()) {
      contents_.regions.entry_at(region).second = contents_.names.of_string(kernel->symbol);
    }
    numbers_ = {region, description.place};
    for (const Argument& argument : description.arguments) {
      numbers_.push_back(contents_.attributes.position_of({argument.key, argument.is_text}));
      numbers_.push_back(argument.value);
    }
    contents_.spool.add(slice.track, slice.time.start, Record::enter, numbers_);
    for (const Link& link : slice.links) {
      if (link.whole) begin_operation(slice, link);
    }
    if (slice.track >= open_regions_.size()) open_regions_.resize(slice.track + 1);
    open_regions_[slice.track].push_back(region);
  }

  void leave(const Slice& slice) override {
    for (const Link& link : slice.links) {
      if (link.whole) end_operation(slice, link);
    }
    std::vector<std::uint64_t>& open = open_regions_[slice.track];
    contents_.spool.add(slice.track, slice.time.end, Record::leave, {open.back()});
    open.pop_back();
  }

 private:
  void begin_operation(const Slice& call, const Link& link) {
    const auto add = [&](Record record, Numbers numbers = {}) {
      contents_.spool.add(call.track, call.time.start, record, numbers);
    };
    const std::array request{request_of(link)};
    if (link.role == Role::sends) {
      add(link.at_once ? Record::send : Record::isend, message_numbers(link));
    } else if (link.role == Role::posts_receive) {
      add(Record::irecv_request, request);
    } else if (link.role == Role::joins) {
      add(link.at_once ? Record::collective_begin : Record::collective_request, request);
    } else if (link.role == Role::accesses_window) {
      const OneSided& access = excerpt_.rows<OneSided>()[link.row];
      const std::string& function = excerpt_.timeline().text(call.as<MpiCall>()->function);
      const Record one_way = access.flow == record::Flow::to_target ? Record::put : Record::get;
      add(access.flow == record::Flow::both ? Record::atomic : one_way,
          std::array<std::uint64_t, 6>{
              window_of(access), position_of(access.communicator, access.target),
              atomic_type_of(function), size_or_zero(access.bytes_sent),
              size_or_zero(access.bytes_received), static_cast<std::uint64_t>(link.row)});
    }
  }

  void end_operation(const Slice& call, const Link& link) {
    const auto add = [&](Record record, Numbers numbers) {
      contents_.spool.add(call.track, call.time.end, record, numbers);
    };
    if (link.role == Role::ends_send) {
      add(Record::isend_complete, std::array{request_of(link)});
    } else if (link.role == Role::receives) {
      // A request that was posted before the window would be unknown to the reader.
      add(link.at_once || !link.posted ? Record::recv : Record::irecv, message_numbers(link));
    } else if (link.role == Role::joins && link.at_once) {
      add(Record::collective_end, collective_numbers(link));
    } else if (link.role == Role::ends_collective) {
      add(Record::collective_complete, collective_numbers(link));
    } else if (link.role == Role::accesses_window) {
      add(Record::access_complete, std::array{window_of(excerpt_.rows<OneSided>()[link.row]),
                                              static_cast<std::uint64_t>(link.row)});
    }
  }

  std::array<std::uint64_t, 5> message_numbers(const Link& link) {
    const Message& message = excerpt_.rows<Message>()[link.row];
    const Rank peer = link.role == Role::sends ? message.receiver : message.sender;
    return {position_of(message.communicator, peer),
            contents_.comms.position_of({message.communicator}),
            static_cast<std::uint32_t>(message.tag), size_or_zero(message.bytes), request_of(link)};
  }

  std::array<std::uint64_t, 6> collective_numbers(const Link& link) {
    const CollectivePart& part = excerpt_.rows<CollectivePart>()[link.row];
    const Collective& collective = excerpt_.rows<Collective>()[part.collective];
    const auto [known, is_new] = operations_.try_emplace(collective.function);
    if (is_new) known->second = operation_of(excerpt_.timeline().text(collective.function));
    return {known->second,
            contents_.comms.position_of({collective.communicator}),
            root_of(collective, part.rank),
            size_or_zero(part.bytes_sent),
            size_or_zero(part.bytes_received),
            request_of(link)};
  }

  [[nodiscard]] std::uint32_t root_of(const Collective& collective, Rank rank) const {
    const auto root = contents_.communicators.seat_of(collective.communicator, collective.root);
    const auto own = contents_.communicators.seat_of(collective.communicator, rank);
    if (!root || !own) return OTF2_COLLECTIVE_ROOT_NONE;
    const bool inter = excerpt_.rows<Communicator>()[collective.communicator].inter != 0;
    if (!inter || root->group != own->group) return root->position;
    return rank == collective.root ? OTF2_COLLECTIVE_ROOT_SELF : OTF2_COLLECTIVE_ROOT_THIS_GROUP;
  }

  [[nodiscard]] std::uint32_t position_of(RowId communicator, Rank rank) const {
    const auto seat = contents_.communicators.seat_of(communicator, rank);
    return seat ? seat->position : OTF2_UNDEFINED_UINT32;
  }

  std::uint64_t window_of(const OneSided& access) {
    const std::size_t window = contents_.windows.position_of({access.communicator});
    contents_.windows.entry_at(window).second = contents_.comms.position_of({access.communicator});
    return window;
  }

  Contents& contents_;
  const Excerpt& excerpt_;
  std::vector<std::uint64_t> numbers_;
  std::vector<std::vector<std::uint64_t>> open_regions_;  ///< by track
  std::unordered_map<StringId, OTF2_CollectiveOp> operations_;
};

}  // namespace

Tally gather_events(Contents& contents) {
  CallLinks links = link_calls(contents.excerpt, contents.communicators);
  EventWriter writer(contents);
  Tally tally;
  tally.messages = links.whole_messages;
  tally.loose_messages = links.loose_messages;
  tally.events = write_slices(contents.excerpt, links, contents.tracks, writer);
  tally.readings = write_readings(contents.excerpt, contents.tracks, [&](const Reading& reading) {
    const std::size_t metric = contents.metrics.position_of({reading.counter});
    contents.metrics.entry_at(metric).second.insert(reading.track);
    contents.spool.add(reading.track, reading.time, Record::metric,
                       {metric, std::bit_cast<std::uint64_t>(reading.value)});
  });
  return tally;
}

}  // namespace tcmpi::exports::otf2

#include <fmt/core.h>

#include "exports/counters.hpp"
#include "exports/formats.hpp"
#include "exports/perfetto/packets.hpp"

namespace tcmpi::exports::perfetto {
namespace {

using field::event::Type;
using protozero::pbf_writer;

// Real ids repeat across hosts, and Perfetto would join their owners. These end in the rank.
constexpr std::int32_t first_pid = 10'000'000;
constexpr std::int32_t first_tid = 100'000'000;

constexpr Uuid root_uuid = 0;
constexpr Uuid run_uuid = 1;

std::uint64_t flow_id(RowId row, Role role) {
  const int table = is_of_message(role) ? 1 : role == Role::launches_kernel ? 2 : 3;
  return 4 * static_cast<std::uint64_t>(row) + table;
}

bool is_mark(const Slice& slice) {
  const auto* range = slice.as<timeline::Range>();
  return range != nullptr && range->kind == record::RangeKind::mark;
}

class TraceWriter : public SliceWriter {
 public:
  TraceWriter(const Excerpt& excerpt, const Communicators& communicators, const Tracks& tracks,
              const std::filesystem::path& path, const Destination& destination)
      : excerpt_(excerpt),
        tracks_(tracks),
        names_(excerpt.timeline()),
        describer_(excerpt, communicators, names_),
        packets_(path, destination, names_, describer_) {
    add_run();
    for (const Rank rank : excerpt.ranks()) add_process(rank);
  }

  void enter(const Slice& slice) override {
    const Uuid track = uuid_of(slice.track);
    packets_.add_event(is_mark(slice) ? Type::instant : Type::slice_begin, track, slice.time.start,
                       describer_.describe(slice, true), launch_flows(slice));
    if (!slice.began_earlier) add_message_ends(slice, Role::sends, slice.time.start);
  }

  void leave(const Slice& slice) override {
    if (!slice.ends_later) add_message_ends(slice, Role::receives, slice.time.end);
    if (!is_mark(slice)) packets_.add_end(uuid_of(slice.track), slice.time.end);
  }

  void add_reading(const Reading& reading) {
    Uuid& uuid = counter_uuids_[{reading.track, reading.counter}];
    if (uuid == 0) add_counter(uuid = next_uuid_++, tracks_[reading.track], reading.counter);
    packets_.add_reading(uuid, reading.time, reading.value);
  }

  void close() { packets_.close(); }

 private:
  /// An instant for the command, and one for each warning, so that they travel with the trace.
  void add_run() {
    packets_.add_track(run_uuid,
                       [](pbf_writer& track) { track.add_string(field::track::name, signature); });
    packets_.add_track(root_uuid, [](pbf_writer& track) {
      track.add_enum(field::track::process_ordering, field::track::explicit_ordering);
      track.add_enum(field::track::thread_ordering, field::track::explicit_ordering);
    });
    const auto add = [&](const char* name, const char* key, const std::string& text) {
      packets_.add_event(
          Type::instant, run_uuid, excerpt_.window().start,
          {names_.of(name), Category::run, 0, {{names_.of(key), true, names_.of(text)}}});
    };
    const timeline::Timeline& timeline = excerpt_.timeline();
    add(timeline.info.complete != 0 ? "run" : "incomplete run", "command", timeline.info.command);
    for (const timeline::Warning& warning : timeline.rows<timeline::Warning>()) {
      add("warning", "text", timeline.text(warning.text));
    }
  }

  [[nodiscard]] Uuid process_uuid(Rank rank) const {
    return run_uuid + 1 + excerpt_.place_of(rank);
  }

  void add_process(Rank rank) {
    const timeline::Timeline& timeline = excerpt_.timeline();
    const std::string& host = timeline.text(timeline.rows<timeline::Process>()[rank].host);
    next_uuid_ = process_uuid(rank) + 1;
    packets_.add_track(process_uuid(rank), [&](pbf_writer& track) {
      track.add_int32(field::track::sibling_order_rank, rank);
      pbf_writer process(track, field::track::process);
      process.add_int32(field::process::pid, first_pid + rank);
      process.add_string(field::process::process_name,
                         exportable(fmt::format("{} on {}", rank_name(timeline, rank), host)));
    });
  }

  /// Describes the track on its first use. Perfetto shows lanes of one name as one track.
  Uuid uuid_of(TrackId id) {
    if (id >= uuids_.size()) uuids_.resize(id + 1);
    if (uuids_[id] != 0) return uuids_[id];
    const Track& known = tracks_[id];
    const std::string name = exportable(tracks_.name_of(id));
    packets_.add_track(uuids_[id] = next_uuid_++, [&](pbf_writer& track) {
      if (known.kind != TrackKind::thread || known.lane != 0) {
        track.add_uint64(field::track::parent_uuid, process_uuid(known.rank));
        track.add_string(field::track::name, name);
        return;
      }
      const auto number = static_cast<std::int32_t>(id);
      track.add_int32(field::track::sibling_order_rank, number);
      pbf_writer thread(track, field::track::thread);
      thread.add_int32(field::thread::pid, first_pid + known.rank);
      thread.add_int32(field::thread::tid,
                       tracks_.is_main_thread(id) ? first_pid + known.rank : first_tid + number);
      thread.add_string(field::thread::thread_name, name);
    });
    return uuids_[id];
  }

  void add_counter(Uuid uuid, const Track& owner, Counter which) {
    const CounterInfo& info = info_of(which);
    const std::string gpu = exportable(gpu_name(excerpt_.timeline(), owner.device));
    packets_.add_track(uuid, [&](pbf_writer& track) {
      track.add_uint64(field::track::parent_uuid, process_uuid(owner.rank));
      track.add_string(field::track::name, fmt::format("{} {}", gpu, info.name));
      pbf_writer counter(track, field::track::counter);
      if (std::string_view(info.unit) == "bytes") {
        counter.add_enum(field::counter::unit, field::counter::size_bytes);
      } else {
        counter.add_string(field::counter::unit_name, info.unit);
      }
    });
  }

  std::span<const FlowEnd> launch_flows(const Slice& slice) {
    flows_.clear();
    if (slice.as<timeline::CudaCall>() != nullptr) {
      for (const Link& link : slice.links) flows_.push_back({flow_id(link.row, link.role), false});
    }
    const auto end_at = [&](const auto* work, Role role) {
      if (work == nullptr || !has_launch(excerpt_, *work)) return;
      flows_.push_back({flow_id(excerpt_.id_of(*work), role), true});
    };
    end_at(slice.as<timeline::Kernel>(), Role::launches_kernel);
    end_at(slice.as<timeline::Copy>(), Role::launches_copy);
    return flows_;
  }

  /// Perfetto points an arrow at the slice that began later, so one between the calls would run
  /// from a waiting receiver to its late sender. Instants within the calls carry it instead.
  void add_message_ends(const Slice& call, Role role, Nanos time) {
    for (const Link& link : call.links) {
      if (link.role != role) continue;
      const Nanos flight = link.whole ? flight_of(link.row) : -1;
      // Without a flight either end may be read first, and an end that terminates must not be.
      const FlowEnd flow{flow_id(link.row, role), role == Role::receives && flight > 0};
      packets_.add_event(Type::instant, uuid_of(call.track), time, describer_.describe_end(link),
                         std::span(&flow, flight >= 0 ? 1 : 0));
    }
  }

  [[nodiscard]] Nanos flight_of(RowId row) const {
    const timeline::Message& message = excerpt_.rows<timeline::Message>()[row];
    const auto& calls = excerpt_.rows<timeline::MpiCall>();
    return end_of(calls[message.receive_end_call]) - calls[message.send_call].start;
  }

  const Excerpt& excerpt_;
  const Tracks& tracks_;
  Names names_;
  Describer describer_;
  Packets packets_;
  Uuid next_uuid_ = 0;
  std::vector<Uuid> uuids_;  ///< by track
  FlatMap<std::tuple<TrackId, Counter>, Uuid> counter_uuids_;
  std::vector<FlowEnd> flows_;
};

}  // namespace

void require_library() {}

Tally write(const Excerpt& excerpt, const Destination& destination) {
  const Communicators communicators(excerpt);
  CallLinks links = link_calls(excerpt, communicators);
  Tally tally;
  tally.messages = links.whole_messages;
  tally.loose_messages = links.loose_messages;
  destination.fill([&](const std::filesystem::path& path) {
    Tracks tracks(excerpt);
    TraceWriter writer(excerpt, communicators, tracks, path, destination);
    tally.events = write_slices(excerpt, links, tracks, writer);
    tally.readings =
        write_readings(excerpt, tracks, [&](const Reading& one) { writer.add_reading(one); });
    writer.close();
  });
  return tally;
}

}  // namespace tcmpi::exports::perfetto

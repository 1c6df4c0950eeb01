#include "exports/descriptions.hpp"

#include <fmt/core.h>

#include "analyses/event_names.hpp"

namespace tcmpi::exports {
namespace {

using namespace timeline;

/// A later format, or damage, may bring values that have no word here.
template <class Enum, std::size_t Count>
Key word_for(Enum value, const std::array<Key, Count>& words) {
  const auto index = static_cast<std::size_t>(value);
  return index < Count ? words[index] : "unknown";
}

constexpr std::array call_endings{"", "returned an error", "never returned"};
constexpr std::array gap_names{"tcmpi stalled", "records lost: ring full",
                               "records lost: dropped by CUPTI", "records lost: no GPU times"};
constexpr std::array pause_names{"paused by the program", "paused outside --capture-range",
                                 "paused by --delay", "paused by --duration",
                                 "paused by --max-size"};
constexpr std::array migration_names{"migration",          "migration to device",
                                     "migration to host",  "migration between devices",
                                     "page fault on host", "page fault on device"};
constexpr std::array message_states{"",
                                    "received before it was sent",
                                    "no receive was found",
                                    "no send was found",
                                    "the receive was not recorded",
                                    "the send was not recorded"};
constexpr std::array collective_states{"", "parts are missing", "the ranks disagree",
                                       "parts were not recorded"};

}  // namespace

Describer::Describer(const Excerpt& excerpt, const Communicators& communicators, Names& names)
    : excerpt_(excerpt), communicators_(communicators), names_(names) {
  for (const Site& site : excerpt.rows<Site>()) {
    if (!excerpt.has_rank(site.rank)) continue;
    const Place place{site.line > 0 ? names.of_string(site.file)
                                    : names.of(analyses::position_of(excerpt.timeline(), site)),
                      names.of_string(site.function),
                      static_cast<std::uint32_t>(std::max(site.line, 0))};
    const std::size_t position = places_.position_of({place.file, place.function, place.line});
    places_.entry_at(position).second = place;
    sites_[{site.rank, site.site}] = static_cast<PlaceId>(position + 1);
  }
}

const Description& Describer::describe(const Slice& slice, bool with_traffic) {
  std::visit([this](const auto* row) { this->fill(*row); }, slice.event);
  if (with_traffic && result_.category == Category::mpi) add_traffic(slice.links);
  if (slice.began_earlier || slice.ends_later) {
    add_number("uncut_duration_ns",
               std::visit([](const auto* row) { return row->duration; }, slice.event));
  }
  return result_;
}

const Description& Describer::describe_end(const Link& link) {
  begin(Category::message, literal(link.role == Role::sends ? "send" : "receive"));
  add_message(link);
  return result_;
}

void Describer::fill(const Range& range) {
  begin(range.kind == record::RangeKind::mark ? Category::mark : Category::range,
        names_.of_string(range.name));
  add_text("domain", names_.of_string(range.domain));
  if (range.never_ended != 0) add_text("state", literal("never ended"));
}

void Describer::fill(const MpiCall& call) {
  begin(Category::mpi, names_.of_string(call.function));
  result_.place = sites_[{call.rank, call.site}];
  add_text("ending", literal(word_for(call.ending, call_endings)));
}

void Describer::fill(const CudaCall& call) {
  begin(Category::cuda, names_.of_string(call.function));
  if (call.result != 0) add_number("result", call.result);
}

void Describer::fill(const MpiPoll& fold) {
  // Under the function's own name, viewers would count the whole fold as time in it.
  begin(Category::poll, names_.of(excerpt_.timeline().text(fold.function) + " (folded)"));
  result_.place = sites_[{fold.rank, fold.site}];
  add_number("calls", static_cast<std::int64_t>(fold.calls));
  add_number("inside_ns", fold.inside);
}

void Describer::fill(const Gap& gap) {
  begin(Category::gap, literal(word_for(gap.cause, gap_names)));
  if (gap.lost != 0) add_number("lost", static_cast<std::int64_t>(gap.lost));
  if (gap.thread != 0) add_number("thread", gap.thread);
}

void Describer::fill(const Pause& pause) {
  begin(Category::pause, literal(word_for(pause.hold, pause_names)));
}

void Describer::fill(const Migration& migration) {
  begin(Category::migration, literal(word_for(migration.kind, migration_names)));
  if (migration.bytes != 0) add_number("bytes", static_cast<std::int64_t>(migration.bytes));
  if (migration.faults != 0) add_number("faults", static_cast<std::int64_t>(migration.faults));
  add_devices(migration.from_device, migration.to_device);
}

void Describer::fill(const NcclPart& part) {
  begin(Category::nccl, names_.of(fmt::format("nccl{}", name_of(part.function))));
  const NcclOperation& operation = excerpt_.rows<NcclOperation>()[part.operation];
  const int members = excerpt_.rows<NcclCommunicator>()[operation.communicator].size;
  add_number("bytes", part.bytes);
  if (part.peer != no_row) {
    add_number(is_point_to_point(part.function) ? "peer" : "root",
               excerpt_.rows<NcclMember>()[part.peer].rank);
  }
  add_text("data_type", names_.of_string(part.type));
  add_text("algorithm", names_.of_string(part.algorithm));
  add_text("protocol", names_.of_string(part.protocol));
  if (part.channels != 0) add_number("channels", part.channels);
  if (members > 0) add_number("members", members);
  add_number("operation", part.operation);
  add_text("state", literal(word_for(operation.state, collective_states)));
}

void Describer::fill(const Kernel& kernel) {
  begin(Category::kernel, names_.of_string(kernel.name));
  add_shape("grid", kernel.grid_x, kernel.grid_y, kernel.grid_z);
  add_shape("block", kernel.block_x, kernel.block_y, kernel.block_z);
  add_shape("cluster", kernel.cluster_x, kernel.cluster_y, kernel.cluster_z);
  add_number("registers", kernel.registers);
  add_number("shared_bytes", std::int64_t{kernel.static_shared} + kernel.dynamic_shared);
  if (kernel.local_per_thread != 0) add_number("local_bytes", kernel.local_per_thread);
  if ((kernel.mma & record::mma::known) != 0) {
    add_text("tensor_cores", literal(kernel.mma != record::mma::known ? "yes" : "no"));
  }
  if (kernel.graph_node != 0)
    add_number("graph_node", static_cast<std::int64_t>(kernel.graph_node));
}

void Describer::fill(const Copy& copy) {
  begin(Category::copy,
        names_.of(analyses::copy_name(copy.kind, copy.from_memory, copy.to_memory)));
  add_number("bytes", static_cast<std::int64_t>(copy.bytes));
  if (copy.kind == record::CopyKind::peer_to_peer) add_devices(copy.from_device, copy.to_device);
  if (copy.graph_node != 0) add_number("graph_node", static_cast<std::int64_t>(copy.graph_node));
}

void Describer::add_traffic(std::span<const Link> links) {
  if (links.empty()) return;
  if (links.size() > 1) return add_number("operations", std::ssize(links));
  const Link& link = links.front();
  if (is_of_message(link.role)) return add_message(link);
  if (link.role == Role::accesses_file) {
    const FileAccess& access = excerpt_.rows<FileAccess>()[link.row];
    add_text("file", names_.of_string(access.file));
    if (access.access != record::Access::open) add_number("bytes", access.bytes);
  } else if (link.role == Role::accesses_window) {
    const OneSided& access = excerpt_.rows<OneSided>()[link.row];
    add_number("peer", access.target);
    add_number("bytes_sent", access.bytes_sent);
    add_number("bytes_received", access.bytes_received);
  } else {
    add_collective(excerpt_.rows<CollectivePart>()[link.row]);
  }
}

void Describer::add_message(const Link& link) {
  const Message& message = excerpt_.rows<Message>()[link.row];
  const bool is_sender = link.role == Role::sends || link.role == Role::ends_send;
  add_number("peer", is_sender ? message.receiver : message.sender);
  add_number("bytes", message.bytes);
  add_number("tag", message.tag);
  add_communicator(message.communicator);
  add_text("state", literal(word_for(message.state, message_states)));
}

void Describer::add_collective(const CollectivePart& part) {
  const Collective& collective = excerpt_.rows<Collective>()[part.collective];
  add_number("root", collective.root);
  add_number("bytes_sent", part.bytes_sent);
  add_number("bytes_received", part.bytes_received);
  add_communicator(collective.communicator);
  add_number("operation", part.collective);
  add_text("state", literal(word_for(collective.state, collective_states)));
}

void Describer::add_communicator(RowId communicator) {
  NameId& name = communicator_names_[{communicator}];
  if (name == 0) name = names_.of(communicators_.name_of(communicator));
  add_text("communicator", name);
}

void Describer::add_devices(RowId from, RowId to) {
  if (from != no_row) add_text("from", names_.of(gpu_name(excerpt_.timeline(), from)));
  if (to != no_row) add_text("to", names_.of(gpu_name(excerpt_.timeline(), to)));
}

void Describer::add_shape(Key key, std::uint32_t x, std::uint32_t y, std::uint32_t z) {
  if (x == 0) return;
  NameId& name = shapes_[{x, y, z}];
  if (name == 0) name = names_.of(fmt::format("{} x {} x {}", x, y, z));
  add_text(key, name);
}

void Describer::begin(Category category, NameId name) {
  result_.name = name != 0 ? name : literal("(no name)");
  result_.category = category;
  result_.place = 0;
  result_.arguments.clear();
}

void Describer::add_number(Key key, std::int64_t value) {
  if (value < 0) return;
  result_.arguments.push_back({literal(key), false, static_cast<std::uint64_t>(value)});
}

void Describer::add_text(Key key, NameId text) {
  if (text != 0) result_.arguments.push_back({literal(key), true, text});
}

NameId Describer::literal(Key text) {
  if (*text == '\0') return 0;
  NameId& name = literals_[{reinterpret_cast<std::uintptr_t>(text)}];
  if (name == 0) name = names_.of(text);
  return name;
}

}  // namespace tcmpi::exports

#include "graph/activities.hpp"

#include "analyses/event_names.hpp"
#include "analyses/numbered_names.hpp"

namespace tcmpi::graph {
namespace {

std::uint32_t intern(const std::string& text, std::map<std::string, std::uint32_t>& ids,
                     std::vector<std::string>& texts) {
  const auto [entry, is_new] = ids.try_emplace(text, texts.size());
  if (is_new) texts.push_back(text);
  return entry->second;
}

}  // namespace

const char* Activity::kind_name() const {
  constexpr std::array names{"unrecorded", "host",      "mpi_call", "unmatched",
                             "mpi_call",   "cuda_call", "queue",    "kernel",
                             "copy",       "nccl",      "unmatched"};
  return names[static_cast<std::size_t>(kind)];
}

std::string Activity::in_words() const {
  const std::string within = range.empty() ? "" : " in range " + analyses::brief_name(range);
  const std::string call = name + (place.empty() ? "" : " at " + place);
  switch (kind) {
    case Kind::unrecorded:
      return "time that was not recorded";
    case Kind::mpi_unmatched:
      return "an unexplained " + call + within;
    case Kind::nccl_unmatched:
      return "an unexplained NCCL kernel" + within;
    case Kind::host:
      return "host work" + within + (name.empty() ? "" : " before " + call);
    case Kind::queue:
      return "the GPU's queue" + within;
    case Kind::kernel:
    case Kind::nccl:
      return "kernel " + analyses::brief_name(analyses::without_signature(name)) + within;
    case Kind::copy:
      return (name.starts_with("memset") ? "" : "copy from ") + name + within;
    default:
      return (name.empty() ? "empty MPI polls" : call) + within;
  }
}

Activities::Activities(const timeline::Timeline& timeline)
    : timeline_(timeline),
      nccl_domain_(timeline.strings, [](std::string_view text) { return text == "NCCL"; }) {
  fold_ranges();
  std::map<std::string, std::uint32_t> places;
  for (const timeline::Site& site : timeline.rows<timeline::Site>()) {
    if (site.module == 0) continue;
    sites_[{site.rank, site.site}] = intern(analyses::position_of(timeline, site), places, places_);
  }
  of(Kind::unrecorded, 0, 0);
}

void Activities::fold_ranges() {
  folded_.resize(timeline_.strings.size() + 1);
  std::vector<StringId> ids;
  std::vector<std::string> names;
  for (const timeline::Range& range : timeline_.rows<timeline::Range>()) {
    if (!is_programs(range) || std::exchange(folded_[slot_of(range.name)], 1) != 0) continue;
    ids.push_back(range.name);
    names.push_back(timeline_.text(range.name));
  }
  names = analyses::fold_numbered(names);
  std::map<std::string, RangeId> ranges;
  for (std::size_t at = 0; at < ids.size(); ++at) {
    folded_[slot_of(ids[at])] = intern(names[at], ranges, range_names_);
  }
}

ActivityId Activities::of(Kind kind, StringId name, RangeId range, std::uint32_t place) {
  const std::size_t id = ids_.position_of({kind, name, range, place});
  if (id == size()) add(kind, timeline_.text(name), range, place);
  return id;
}

ActivityId Activities::of(const timeline::Copy& copy, RangeId range) {
  const auto bits = [](auto value) { return static_cast<std::uint32_t>(value); };
  const std::uint32_t way =
      bits(copy.kind) << 16 | bits(copy.from_memory) << 8 | bits(copy.to_memory);
  const std::size_t id = ids_.position_of({Kind::copy, way, range, 0});
  if (id == size()) {
    add(Kind::copy, analyses::copy_name(copy.kind, copy.from_memory, copy.to_memory), range, 0);
  }
  return id;
}

void Activities::add(Kind kind, std::string name, RangeId range, std::uint32_t place) {
  all_.push_back({kind, std::move(name), range_names_[range], places_[place]});
  kinds_.push_back(kind);
  ranges_.push_back(range);
}

}  // namespace tcmpi::graph

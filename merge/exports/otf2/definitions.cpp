#include "exports/otf2/definitions.hpp"

#include <fmt/core.h>

#include <map>
#include <numeric>

#include "exports/otf2/meanings.hpp"
#include "exports/otf2/records.hpp"

namespace tcmpi::exports::otf2 {
namespace {

constexpr OTF2_StringRef no_text = 0;

/// Readers want each definition after those that it refers to, and each kind numbered in order.
class DefinitionWriter {
 public:
  DefinitionWriter(const Archive& archive, Contents& contents, const Locations& locations)
      : archive_(archive),
        contents_(contents),
        excerpt_(contents.excerpt),
        timeline_(excerpt_.timeline()),
        locations_(locations),
        writer_(archive.checked(OTF2_Archive_GetGlobalDefWriter(archive.get()))) {}

  void write_all() {
    const Interval span = contents_.spool.span();
    write(OTF2_GlobalDefWriter_WriteClockProperties, second, span.start, span.length(),
          OTF2_UNDEFINED_TIMESTAMP);
    write(OTF2_GlobalDefWriter_WriteParadigm, OTF2_PARADIGM_MPI, text("MPI"),
          OTF2_PARADIGM_CLASS_PROCESS);
    if (!locations_.accelerators.empty() || !timeline_.rows<timeline::CudaCall>().empty()) {
      write(OTF2_GlobalDefWriter_WriteParadigm, OTF2_PARADIGM_CUDA, text("CUDA"),
            OTF2_PARADIGM_CLASS_ACCELERATOR);
    }
    write_location_groups();
    write_locations();
    write_regions();
    write_attributes();
    write_communicators();
    write_metrics();
  }

 private:
  template <class Function, class... Arguments>
  void write(Function function, Arguments... arguments) {
    archive_.check(function(writer_, arguments...));
  }

  /// Defines it, and all names before it.
  OTF2_StringRef text(const std::string& words) {
    const NameId name = contents_.names.of(words);
    for (; strings_ < contents_.names.size(); ++strings_) {
      write(OTF2_GlobalDefWriter_WriteString, strings_, contents_.names.text(strings_).c_str());
    }
    return name;
  }

  OTF2_SystemTreeNodeRef add_node(const std::string& name, const char* kind,
                                  OTF2_SystemTreeNodeRef parent, OTF2_SystemTreeDomain domain) {
    const OTF2_StringRef name_text = text(name);
    write(OTF2_GlobalDefWriter_WriteSystemTreeNode, nodes_, name_text, text(kind), parent);
    write(OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain, nodes_, domain);
    return nodes_++;
  }

  void write_location_groups() {
    const OTF2_SystemTreeNodeRef machine = add_node(
        "job", "machine", OTF2_UNDEFINED_SYSTEM_TREE_NODE, OTF2_SYSTEM_TREE_DOMAIN_MACHINE);
    std::map<StringId, OTF2_SystemTreeNodeRef> hosts;
    const auto host_of = [&](Rank rank) {
      const StringId host = timeline_.rows<timeline::Process>()[rank].host;
      if (!hosts.contains(host)) {
        hosts[host] =
            add_node(timeline_.text(host), "node", machine, OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
      }
      return hosts[host];
    };
    std::map<RowId, OTF2_SystemTreeNodeRef> gpus;
    const auto node_of = [&](Rank rank, RowId device) {
      if (device == no_row) return host_of(rank);
      if (!gpus.contains(device)) {
        const timeline::Device& gpu = timeline_.rows<timeline::Device>()[device];
        gpus[device] =
            add_node(fmt::format("{} {}", timeline_.text(gpu.name), timeline_.text(gpu.uuid)),
                     "GPU", host_of(rank), OTF2_SYSTEM_TREE_DOMAIN_ACCELERATOR_DEVICE);
      }
      return gpus[device];
    };
    OTF2_LocationGroupRef group = 0;
    for (const Rank rank : excerpt_.ranks()) {
      const OTF2_SystemTreeNodeRef host = host_of(rank);
      write(OTF2_GlobalDefWriter_WriteLocationGroup, group++, text(rank_name(timeline_, rank)),
            OTF2_LOCATION_GROUP_TYPE_PROCESS, host, OTF2_UNDEFINED_LOCATION_GROUP);
    }
    for (const auto& [rank, device] : locations_.accelerators) {
      const OTF2_SystemTreeNodeRef node = node_of(rank, device);
      write(OTF2_GlobalDefWriter_WriteLocationGroup, group++,
            text(fmt::format("{} {}", rank_name(timeline_, rank), gpu_name(timeline_, device))),
            OTF2_LOCATION_GROUP_TYPE_ACCELERATOR, node, excerpt_.place_of(rank));
    }
  }

  void write_locations() {
    for (const TrackId id : locations_.tracks_in_order) {
      const Track& track = contents_.tracks[id];
      std::string name = contents_.tracks.name_of(id);
      if (track.lane != 0) name += fmt::format(" ({})", track.lane + 1);
      write(OTF2_GlobalDefWriter_WriteLocation, locations_.location_of[id], text(name),
            location_type_of(track.kind), contents_.spool.count(id), locations_.group_of[id]);
    }
  }

  void write_regions() {
    OTF2_RegionRef region = 0;
    for (const auto& [key, symbol] : contents_.regions) {
      const auto [name, category] = key;
      write(OTF2_GlobalDefWriter_WriteRegion, region++, name, symbol != 0 ? symbol : name,
            text(category_names[static_cast<std::size_t>(category)]),
            role_of(category, contents_.names.text(name)), paradigm_of(category),
            OTF2_REGION_FLAG_NONE, no_text, 0U, 0U);
    }
  }

  void write_attributes() {
    OTF2_AttributeRef attribute = 0;
    for (const auto& entry : contents_.attributes) {
      const auto [name, is_text] = entry.first;
      write(OTF2_GlobalDefWriter_WriteAttribute, attribute++, name, no_text,
            is_text ? OTF2_TYPE_STRING : OTF2_TYPE_UINT64);
    }
    write(OTF2_GlobalDefWriter_WriteAttribute, place_attribute(contents_),
          text("SOURCE_CODE_LOCATION"), no_text, OTF2_TYPE_SOURCE_CODE_LOCATION);
    for (PlaceId id = 1; id <= contents_.describer.places(); ++id) {
      const Place& place = contents_.describer.place(id);
      write(OTF2_GlobalDefWriter_WriteSourceCodeLocation, id - 1, place.file, place.line);
    }
  }

  OTF2_GroupRef add_group(OTF2_GroupType type, const std::vector<std::uint64_t>& members) {
    write(OTF2_GlobalDefWriter_WriteGroup, groups_, no_text, type, OTF2_PARADIGM_MPI,
          OTF2_GROUP_FLAG_NONE, static_cast<std::uint32_t>(members.size()), members.data());
    return groups_++;
  }

  void write_communicators() {
    std::vector<std::uint64_t> main_threads(excerpt_.ranks().size());
    std::iota(main_threads.begin(), main_threads.end(), 0);
    add_group(OTF2_GROUP_TYPE_COMM_LOCATIONS, main_threads);
    std::map<std::vector<Rank>, OTF2_GroupRef> known;
    const auto group_of = [&](const std::vector<Rank>& ranks) {
      const auto [entry, is_new] = known.try_emplace(ranks);
      if (!is_new) return entry->second;
      std::vector<std::uint64_t> places;
      places.reserve(ranks.size());
      for (const Rank rank : ranks) places.push_back(excerpt_.place_of(rank));
      return entry->second = add_group(OTF2_GROUP_TYPE_COMM_GROUP, places);
    };
    OTF2_CommRef comm = 0;
    for (const auto& entry : contents_.comms) {
      const auto [row] = entry.first;
      const auto groups = contents_.communicators.groups_of(row);
      const OTF2_StringRef name = text(contents_.communicators.name_of(row));
      const OTF2_GroupRef first = group_of(groups[0]);
      if (timeline_.rows<timeline::Communicator>()[row].inter != 0) {
        write(OTF2_GlobalDefWriter_WriteInterComm, comm++, name, first, group_of(groups[1]),
              OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
      } else {
        write(OTF2_GlobalDefWriter_WriteComm, comm++, name, first, OTF2_UNDEFINED_COMM,
              OTF2_COMM_FLAG_NONE);
      }
    }
    OTF2_RmaWinRef window = 0;
    for (const auto& [key, its_comm] : contents_.windows) {
      write(OTF2_GlobalDefWriter_WriteRmaWin, window++,
            text(fmt::format("window {}", std::get<0>(key))), its_comm, OTF2_RMA_WIN_FLAG_NONE);
    }
  }

  /// Records name the classes themselves, since ViTE crashes on an instance of one.
  void write_metrics() {
    OTF2_MetricRef metric = 0;
    for (const auto& [key, recorders] : contents_.metrics) {
      const CounterInfo& info = info_of(std::get<Counter>(key));
      const OTF2_StringRef name = text(info.name);
      write(OTF2_GlobalDefWriter_WriteMetricMember, metric, name, no_text, OTF2_METRIC_TYPE_OTHER,
            OTF2_METRIC_ABSOLUTE_NEXT, OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0, text(info.unit));
      write(OTF2_GlobalDefWriter_WriteMetricClass, metric, std::uint8_t{1}, &metric,
            OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_ABSTRACT);
      for (const TrackId track : recorders) {
        write(OTF2_GlobalDefWriter_WriteMetricClassRecorder, metric, locations_.location_of[track]);
      }
      ++metric;
    }
  }

  const Archive& archive_;
  Contents& contents_;
  const Excerpt& excerpt_;
  const timeline::Timeline& timeline_;
  const Locations& locations_;
  OTF2_GlobalDefWriter* writer_;
  OTF2_StringRef strings_ = 0;
  OTF2_SystemTreeNodeRef nodes_ = 0;
  OTF2_GroupRef groups_ = 0;
};

}  // namespace

void write_definitions(const Archive& archive, Contents& contents, const Locations& locations) {
  DefinitionWriter(archive, contents, locations).write_all();
}

}  // namespace tcmpi::exports::otf2

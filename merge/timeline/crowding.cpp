#include "timeline/crowding.hpp"

#include <map>
#include <set>

#include "base/text.hpp"

namespace tcmpi::timeline {

std::optional<CrowdedHost> find_crowded_host(const Timeline& timeline) {
  constexpr int most_cpus = 1 << 16;
  std::map<StringId, std::pair<std::size_t, std::set<int>>> hosts;
  for (const Process& process : timeline.rows<Process>()) {
    const auto cpus = parse_number_list(timeline.text(process.cpus), most_cpus);
    if (!cpus) continue;
    ++hosts[process.host].first;
    hosts[process.host].second.insert(cpus->begin(), cpus->end());
  }
  for (const auto& [host, use] : hosts) {
    if (use.first > use.second.size()) return CrowdedHost{host, use.first, use.second.size()};
  }
  return std::nullopt;
}

}  // namespace tcmpi::timeline

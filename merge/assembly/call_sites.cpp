#include <algorithm>
#include <map>

#include "assembly/stages.hpp"
#include "symbols/code_file.hpp"

namespace tcmpi::assembly {
namespace {

using timeline::Site;

/// Null where none was there, or several were, one after the other.
const record::Module* module_at(const Source& source, std::uint64_t site) {
  const record::Module* found = nullptr;
  for (const record::Module& module : source.rows<record::Module>()) {
    if (site <= module.address || site - module.address > module.size) continue;
    if (found != nullptr) return nullptr;
    found = &module;
  }
  return found;
}

/// The sites that lie in one file, over all ranks.
struct Wanted {
  Nanos started = INT64_MAX;  ///< by the wall clock
  std::map<std::uint64_t, std::vector<timeline::RowId>> rows_by_address;
};

void look_up(StringId path, StringId build_id, const Wanted& wanted, timeline::Timeline& timeline) {
  const symbols::CodeFile file(timeline.text(path), timeline.text(build_id), wanted.started);
  for (const auto& [address, rows] : wanted.rows_by_address) {
    const symbols::Place place = file.call_returning_to(address);
    for (const timeline::RowId row : rows) {
      Site& site = timeline.rows<Site>()[row];
      site.function = timeline.intern(place.function);
      site.file = timeline.intern(place.file);
      site.line = place.line;
      site.problem = timeline.intern(file.problem());
    }
  }
}

}  // namespace

std::vector<std::uint64_t> sites_of(const Source& source) {
  FlatMap<std::tuple<std::uint64_t>, bool> found;
  for (const auto& call : source.rows<record::MpiCall>()) found.position_of({call.site});
  for (const auto& fold : source.rows<record::MpiPoll>()) found.position_of({fold.site});
  for (const auto& total : source.rows<record::ActivityTotal>()) found.position_of({total.site});
  std::vector<std::uint64_t> sites;
  for (const auto& entry : found) sites.push_back(std::get<0>(entry.first));
  std::erase(sites, 0);
  std::sort(sites.begin(), sites.end());
  return sites;
}

void name_call_sites(std::vector<Source>& sources, timeline::Timeline& timeline) {
  std::map<std::pair<StringId, StringId>, Wanted> files;
  for (Source& source : sources) {
    for (const std::uint64_t site : source.sites) {
      const record::Module* module = module_at(source, site);
      if (module == nullptr) continue;
      const Site row{.site = site,
                     .address = site - module->bias,
                     .rank = source.rank(),
                     .module = source.string(module->path)};
      Wanted& wanted = files[{row.module, source.string(module->build_id)}];
      wanted.started = std::min(wanted.started, source.rows<record::Anchor>().front().realtime);
      wanted.rows_by_address[row.address].push_back(timeline.add(row));
    }
  }
  for (const auto& [file, wanted] : files) look_up(file.first, file.second, wanted, timeline);
}

}  // namespace tcmpi::assembly

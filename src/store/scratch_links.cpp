#include "store/scratch_links.hpp"

#include <fmt/core.h>

#include <set>

#include "base/posix.hpp"
#include "base/text.hpp"
#include "store/rank_file.hpp"

namespace tcmpi::store {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_hosts_to_name = 4;

/// As much as can be listed: the ranks of a live job remove their links at any time.
std::set<fs::path> entries_of(const fs::path& directory) {
  std::set<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(directory, error), end; !error && entry != end;
       entry.increment(error)) {
    entries.insert(entry->path());
  }
  return entries;
}

}  // namespace

fs::path scratch_links_of_this_host(const fs::path& run) {
  return run / scratch_links_name / host_name();
}

std::optional<std::string> describe_scratch_links(const fs::path& run) {
  std::set<int> ranks;
  std::string place;
  std::string hosts;
  std::size_t host_count = 0;
  for (const fs::path& host : entries_of(run / scratch_links_name)) {
    bool has_any = false;
    for (const fs::path& link : entries_of(host)) {
      const std::string name = link.filename();
      const auto rank = parse_integer(name.substr(0, name.find('-')));
      if (!rank || *rank < 0 || *rank >= most_ranks) continue;
      ranks.insert(static_cast<int>(*rank));
      if (place.empty()) place = fs::path(read_link(link)).parent_path();
      has_any = true;
    }
    if (has_any && ++host_count <= most_hosts_to_name) {
      hosts += (hosts.empty() ? "" : ", ") + host.filename().string();
    }
  }
  if (ranks.empty()) return std::nullopt;
  if (host_count > most_hosts_to_name) {
    hosts += fmt::format(" and {} more (see {})", host_count - most_hosts_to_name,
                         (run / scratch_links_name).string());
  }
  return fmt::format("the files of {} are still in {} on {}; run `tcmpi --gather {}` on {}",
                     name_ranks({ranks.begin(), ranks.end()}), place, hosts,
                     shell_word(run.string()), host_count == 1 ? "that host" : "each of those");
}

}  // namespace tcmpi::store

#include "timeline/pauses.hpp"

#include <set>

namespace tcmpi::timeline {

std::vector<RankPauses> find_pauses(const Timeline& timeline) {
  std::vector<RankPauses> ranks(timeline.rows<Process>().size());
  for (const Pause& pause : timeline.rows<Pause>()) {
    const bool marked = is_programs_own(pause.hold);
    (marked ? ranks[pause.rank].by_program : ranks[pause.rank].by_options).add(interval_of(pause));
  }
  for (const Process& process : timeline.rows<Process>()) {
    if (!process.present() || process.summarised != 0) continue;
    RankPauses& pauses = ranks[process.rank];
    pauses.regions = (TimeSet({process.first, process.last}) - pauses.by_program).pieces();
  }
  return ranks;
}

bool pause_alike(const std::vector<RankPauses>& ranks) {
  std::set<std::pair<std::size_t, std::size_t>> patterns;
  for (const RankPauses& rank : ranks) {
    if (rank.regions > 0) patterns.emplace(rank.regions, rank.by_program.intervals().size());
  }
  return patterns.size() <= 1;
}

bool summaries_compare(const Timeline& timeline) {
  constexpr double same_length = 0.98;
  std::set<std::uint64_t> changes;
  std::set<Nanos> lengths;
  bool killed = false;
  for (const HostTotal& total : timeline.rows<HostTotal>()) {
    killed = killed || timeline.rows<Process>()[total.rank].ending == Ending::unknown;
    if (total.recorded <= 0) continue;
    changes.insert(total.hold_changes);
    lengths.insert(total.recorded);
  }
  if (lengths.empty() || (changes.size() == 1 && !killed)) return true;
  return static_cast<double>(*lengths.begin()) >
         same_length * static_cast<double>(*lengths.rbegin());
}

}  // namespace tcmpi::timeline

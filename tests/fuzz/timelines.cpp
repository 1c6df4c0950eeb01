// Well-formed timelines with wild values, through the report and the audit.
#include <map>

#include "checks/timeline_check.hpp"
#include "samples.hpp"
#include "whole_way.hpp"
#include "wild_rows.hpp"

namespace tcmpi::fuzz {
namespace {

void run(Choices choose) {
  static std::map<std::filesystem::path, timeline::Timeline> known;
  const std::filesystem::path& sample = choose.one_of(sample_runs());
  if (!known.contains(sample)) known[sample] = merged(recordings_of(sample)).value();
  timeline::Timeline timeline = known[sample];
  // Only what gets past the check is kept, so that much damage comes together.
  while (choose.remain()) {
    timeline::Timeline damaged = timeline;
    damage_a_table(choose, damaged);
    if (!checks::find_flaw(damaged)) timeline = std::move(damaged);
  }
  report_on(timeline);
}

}  // namespace
}  // namespace tcmpi::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tcmpi::fuzz::run({data, size});
  return 0;
}

// Well-formed rank files with wild values, through the merge, the report and the audit.
#include "checks/timeline_check.hpp"
#include "samples.hpp"
#include "whole_way.hpp"
#include "wild_rows.hpp"

namespace tcmpi::fuzz {
namespace {

void damage_an_attribute(Choices& choose, RankInfo& info) {
  std::vector<std::int64_t*> numbers;
  std::vector<std::string*> texts;
  RankInfo::for_each_field(info, [&]<class Field>(const char*, Field& field) {
    if constexpr (std::is_same_v<Field, std::string>) {
      texts.push_back(&field);
    } else if (&field != &info.world_size) {  // the loader holds that against the other files'
      numbers.push_back(&field);
    }
  });
  if (choose.below(2) == 0) return choose.damage(*choose.one_of(texts));
  std::int64_t& number = *choose.one_of(numbers);
  number = static_cast<std::int64_t>(choose.wild(number, sizeof number));
}

void run(Choices choose) {
  std::vector<Recording> recordings = recordings_of(choose.one_of(sample_runs()));
  if (choose.below(4) == 0) {
    for (Recording& recording : recordings) {
      recording.info.clock_id = recording.info.host = std::to_string(recording.info.rank);
    }
  }
  while (choose.remain()) {
    Recording& recording = choose.one_of(recordings);
    const std::uint64_t what = choose.below(16);
    if (what == 0) damage_an_attribute(choose, recording.info);
    if (what == 1) choose.damage(choose.one_of(recording.strings));
    if (what > 1) damage_a_table(choose, recording);
  }
  std::optional<timeline::Timeline> timeline = merged(std::move(recordings));
  if (!timeline) return;
  const auto flaw = checks::find_flaw(*timeline);
  require(!flaw, "a merge's timeline can be read again: it " + flaw.value_or(""));
  report_on(*timeline);
}

}  // namespace
}  // namespace tcmpi::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tcmpi::fuzz::run({data, size});
  return 0;
}

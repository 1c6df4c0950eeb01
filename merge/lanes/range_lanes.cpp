// NVTX ranges, and the stretches in which nothing was recorded.
#include "base/text.hpp"
#include "lanes/in_time_order.hpp"

namespace tcmpi::lanes {
namespace {

constexpr std::size_t longest_own_name = 500;

void add(const Sources& sources, const timeline::Gap& gap, LaneSet& lanes) {
  const bool is_stall = gap.cause == record::GapCause::stall;
  const auto make_label = [&] {
    Label label{Kind::unrecorded, is_stall ? sources.own_names.stall : sources.own_names.lost};
    if (!is_stall) label.facts.add("Events", std::to_string(gap.lost));
    return label;
  };
  lanes.free_during({gap.rank, Role::unrecorded}, interval_of(gap))
      .add(label_key(Kind::unrecorded, is_stall, gap.lost), make_label, {interval_of(gap)});
}

void add(const Sources& sources, const timeline::Pause& pause, LaneSet& lanes) {
  const auto make_label = [&] {
    constexpr std::array reasons{"the program, or --start-paused", "--capture-range", "--delay",
                                 "--duration", "--max-size"};
    const auto hold = static_cast<std::size_t>(pause.hold);
    return Label{Kind::unrecorded, sources.own_names.pause, "",
                 Facts().add("By", hold < reasons.size() ? reasons[hold] : "")};
  };
  lanes.free_during({pause.rank, Role::unrecorded}, interval_of(pause))
      .add(label_key(pause.hold), make_label, {interval_of(pause)});
}

/// Else a rank that was killed would seem to have stood idle.
void add_bad_ends(const Sources& sources, RankSpan ranks, LaneSet& lanes) {
  const auto add = [&](Rank rank, NameId name, Interval time) {
    if (!ranks.has(rank) || time.length() == 0) return;
    const auto make_label = [&] { return Label{Kind::unrecorded, name}; };
    lanes.free_during({rank, Role::unrecorded}, time).add(label_key(name, 0), make_label, {time});
  };
  const auto& processes = sources.rows<timeline::Process>();
  for (const timeline::RankEnd& end : sources.rows<timeline::RankEnd>()) {
    if (!processes[end.rank].present() || end.gpu_missing <= 0) continue;
    const Nanos last = processes[end.rank].last;
    add(end.rank, sources.own_names.gpu_missing, {last - end.gpu_missing, last});
  }
  const Nanos run_end = std::ranges::max(processes, {}, &timeline::Process::last).last;
  for (const timeline::Process& process : processes) {
    if (process.ending != timeline::Ending::unknown) continue;
    add(process.rank, sources.own_names.cut_short, {process.last, run_end});
  }
}

}  // namespace

void add_ranges(const Sources& sources, RankSpan ranks, LaneSet& lanes) {
  for (const timeline::Range& range : sources.rows<timeline::Range>()) {
    if (!ranks.has(range.rank)) continue;
    const auto make_label = [&] {
      Label label{Kind::range, sources.names.of_range(range.name)};
      const std::string& name = sources.timeline.text(range.name);
      if (name != sources.names.all()[label.name]) {
        label.own_name = printable_start(name, longest_own_name);
      }
      label.facts.add("Domain", sources.timeline.text(range.domain));
      if (range.kind == record::RangeKind::mark) label.facts.add("NVTX", "a mark");
      if (range.never_ended != 0) label.facts.add("End", "still open when the recording ended");
      return label;
    };
    lanes.free_during({range.rank, Role::ranges, range.thread}, interval_of(range))
        .add(label_key(range.name, range.domain, range.kind, range.never_ended), make_label,
             {interval_of(range)});
  }
}

void add_unrecorded(const Sources& sources, RankSpan ranks, LaneSet& lanes) {
  in_time_order(sources.rows<timeline::Pause>(), sources.rows<timeline::Gap>(),
                [&](const auto& row) {
                  if (ranks.has(row.rank)) add(sources, row, lanes);
                });
  add_bad_ends(sources, ranks, lanes);
}

}  // namespace tcmpi::lanes

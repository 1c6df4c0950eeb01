#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>
#include <span>

#include "assembly/evidence.hpp"
#include "clocks/thinning.hpp"
#include "matching/messages.hpp"
#include "parallel/tasks.hpp"

namespace tcmpi::assembly {
namespace {

using clocks::AlignedClock;
using timeline::Message;
using timeline::Process;
using timeline::Timeline;
using timeline::unknown_time;
using Precedences = std::vector<clocks::Precedence>;

// A run with more messages and parts of collectives than this is aligned by the tightest of them.
constexpr std::size_t most_to_fit_whole = 100'000;
constexpr int most_refits = 2;

/// Numbers the clocks in the order of their lowest ranks.
std::vector<clocks::Clock> find_clocks(const std::vector<Source>& sources, Timeline& timeline) {
  std::vector<clocks::Clock> found;
  std::map<std::string, int> numbers;
  for (const Source& source : sources) {
    Process& process = timeline.rows<Process>()[source.rank()];
    const auto [entry, is_new] = numbers.try_emplace(source.info().clock_id, found.size());
    if (is_new) {
      found.push_back({work_of(process).start, work_of(process).end, source.ticks().wall_offset()});
    }
    process.clock = entry->second;
    clocks::Clock& clock = found[process.clock];
    clock.first = std::min(clock.first, work_of(process).start);
    clock.last = std::max(clock.last, work_of(process).end);
    clock.reading_error = std::max(clock.reading_error, source.ticks().error());
  }
  return found;
}

/// What `choose` keeps of each piece of the evidence.
template <class Choose>
Precedences select(const Evidence& evidence, Choose choose) {
  Precedences all;
  parallel::in_order({.tasks = evidence.pieces(), .run = [&](std::size_t piece) {
                        return parallel::Delivery([&, chosen = choose(evidence.piece(piece))] {
                          all.insert(all.end(), chosen.begin(), chosen.end());
                        });
                      }});
  return all;
}

std::vector<AlignedClock> fit_clocks(const std::vector<clocks::Clock>& found,
                                     const std::vector<Source>& sources, Timeline& timeline) {
  if (found.size() == 1) return clocks::align(found, {});
  const Evidence evidence(sources, timeline);
  const bool thins =
      timeline.rows<Message>().size() + timeline.rows<timeline::CollectivePart>().size() >
      most_to_fit_whole;
  std::vector<AlignedClock> aligned = align_by_wall_clocks(found);
  std::atomic<std::int64_t> violations = 0;
  Precedences fitted = select(evidence, [&](const Precedences& piece) {
    violations += count_violations(aligned, piece);
    return thins ? clocks::thinned(piece) : piece;
  });
  timeline.info.violations_before_alignment = violations;
  for (int refits = 0;; ++refits) {
    aligned = clocks::align(found, fitted);
    violations = 0;
    const Precedences violated = select(evidence, [&](const Precedences& piece) {
      const Precedences own = find_violations(aligned, piece);
      violations += std::ssize(own);
      return clocks::thinned(own);
    });
    // Those that the fit knew of cannot be helped.
    if (violations == count_violations(aligned, fitted) || refits == most_refits) break;
    fitted.insert(fitted.end(), violated.begin(), violated.end());
  }
  timeline.info.violations_after_alignment = violations;
  return aligned;
}

void describe_clock(const AlignedClock& clock, Process& process) {
  if (!clock.error) return;
  const Nanos start = work_of(process).start;
  const Nanos end = work_of(process).end;
  const Nanos elapsed = clock.to_reference(end) - clock.to_reference(start);
  process.clock_error = *clock.error;
  process.clock_offset = start - clock.to_reference(start);
  if (elapsed > 0) {
    process.clock_drift_ppb = std::llround(1e9 * static_cast<double>(end - start - elapsed) /
                                           static_cast<double>(elapsed));
  }
}

/// From the ranks' own times to the timeline's. Each thread needs its own.
class Converter {
 public:
  Converter(const std::vector<AlignedClock>& aligned, const Timeline& timeline, Nanos origin)
      : reader_(aligned), processes_(timeline.rows<Process>()), origin_(origin) {}

  Nanos operator()(Rank rank, Nanos time) {
    return reader_(processes_[rank].clock, time) - origin_;
  }

  template <class Row>
  void convert(Row& row) {
    if constexpr (timeline::Sampled<Row>) {
      row.time = (*this)(row.rank, row.time);
    } else {
      const Nanos end = (*this)(row.rank, end_of(row));
      row.start = (*this)(row.rank, row.start);
      row.duration = end - row.start;
    }
  }

  void convert(Message& message) {
    const bool sent = message.send_call != timeline::no_row;
    message.start = (*this)(sent ? message.sender : message.receiver, message.start);
    Nanos transit = 0;
    if (message.receive_end_call != timeline::no_row) {
      transit = (*this)(message.receiver, matching::arrival_of(message)) - message.start;
    }
    message.duration = std::max<Nanos>(0, transit);
    if (transit < 0) message.state = timeline::MessageState::backwards;
  }

 private:
  clocks::ClockReader reader_;
  const std::vector<Process>& processes_;
  Nanos origin_;
};

/// The time of the first event, on the reference clock.
Nanos find_origin(const std::vector<AlignedClock>& aligned, const Timeline& timeline) {
  const auto& processes = timeline.rows<Process>();
  std::vector<std::atomic<Nanos>> earliest(processes.size());
  for (const Process& process : processes) earliest[process.rank] = process.last;
  timeline.for_each_table([&]<class Row>(const std::vector<Row>& rows) {
    if constexpr (timeline::Timed<Row> && !timeline::TimedByCalls<Row>) {
      parallel::for_each_piece(rows, [&](std::span<const Row> piece) {
        for (const Row& row : piece) {
          Nanos known = earliest[row.rank];
          while (row.start < known && !earliest[row.rank].compare_exchange_weak(known, row.start)) {
          }
        }
      });
    }
  });
  Nanos origin = INT64_MAX;
  for (const Process& process : processes) {
    if (!process.present()) continue;
    origin = std::min(origin, aligned[process.clock].to_reference(earliest[process.rank]));
  }
  return origin;
}

}  // namespace

void align_clocks(const std::vector<Source>& sources, Timeline& timeline) {
  const std::vector<AlignedClock> aligned =
      fit_clocks(find_clocks(sources, timeline), sources, timeline);
  const Nanos origin = find_origin(aligned, timeline);
  timeline.for_each_table([&]<class Row>(std::vector<Row>& rows) {
    if constexpr (timeline::Timed<Row> || timeline::Sampled<Row>) {
      parallel::for_each_piece(rows, [&](std::span<Row> piece) {
        Converter converter(aligned, timeline, origin);
        for (Row& row : piece) converter.convert(row);
      });
    }
  });
  auto& processes = timeline.rows<Process>();
  Converter convert(aligned, timeline, origin);
  for (Process& process : processes) {
    if (!process.present()) continue;
    describe_clock(aligned[process.clock], process);
    for (Nanos* time :
         {&process.first, &process.last, &process.init_end, &process.finalize_start}) {
      if (*time != unknown_time) *time = convert(process.rank, *time);
    }
  }
  for (std::size_t clock = 0; clock < aligned.size(); ++clock) {
    for (const clocks::Knot& knot : aligned[clock].to_reference.knots()) {
      timeline.add(
          timeline::ClockKnot{knot.from, knot.to - origin, static_cast<std::int32_t>(clock)});
    }
  }
}

}  // namespace tcmpi::assembly

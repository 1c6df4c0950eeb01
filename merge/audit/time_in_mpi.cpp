#include "audit/time_in_mpi.hpp"

#include "parallel/tasks.hpp"

namespace tcmpi::audit {

TimeInMpi::TimeInMpi(const timeline::Timeline& timeline) {
  constexpr std::size_t calls_per_rank = 32;
  const auto& calls = timeline.rows<timeline::MpiCall>();
  const std::size_t ranks = timeline.rows<timeline::Process>().size();
  const std::size_t each = calls_per_rank * std::max<std::size_t>(ranks, 1);
  const std::size_t blocks = parallel::count_pieces(calls.size(), each);
  stays_.reserve(calls.size() + blocks * ranks);
  std::vector<Stay> latest(ranks);
  for (std::size_t index = 0; index < blocks; ++index) {
    const auto own = parallel::piece_of(calls, index, each);
    std::vector<std::size_t> counts(ranks);
    for (const timeline::MpiCall& call : own) ++counts[call.rank];
    std::vector<Places>& places = blocks_.emplace_back(Block{own.front().start, {}}).of_rank;
    places.reserve(ranks);
    for (std::size_t rank = 0; rank < ranks; ++rank) {
      places.push_back({stays_.size(), stays_.size() + 1});
      stays_.resize(stays_.size() + 1 + counts[rank], latest[rank]);
    }
    for (const timeline::MpiCall& call : own) {
      Stay& stay = latest[call.rank];
      if (call.start > stay.span.end) {
        stay = {interval_of(call), stay.earlier + stay.span.length()};
        ++places[call.rank].end;
      }
      stay.span.end = std::max(stay.span.end, end_of(call));
      stays_[places[call.rank].end - 1] = stay;
    }
  }
}

Nanos TimeInMpi::until(Rank rank, Nanos time) const {
  const auto later = std::ranges::upper_bound(blocks_, time, {}, &Block::start);
  if (later == blocks_.begin()) return 0;
  const Places places = later[-1].of_rank[rank];
  const Stay& stay =
      std::partition_point(stays_.data() + places.first, stays_.data() + places.end,
                           [&](const Stay& one) { return one.span.start <= time; })[-1];
  return stay.earlier + stay.span.within({INT64_MIN, time}).length();
}

}  // namespace tcmpi::audit

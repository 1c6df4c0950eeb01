#include "assembly/evidence.hpp"

#include <algorithm>
#include <map>

#include "matching/messages.hpp"
#include "parallel/tasks.hpp"

namespace tcmpi::assembly {
namespace {

using record::Pattern;
using timeline::CollectivePart;
using timeline::Message;
using timeline::no_row;
using timeline::Process;
using timeline::unknown_time;

// What is allowed for CUPTI's mapping of a GPU's clock onto its host's.
constexpr Nanos gpu_clock_error = 5 * microsecond;

Nanos end_if_seen(const CollectivePart& part) {
  return part.end_call != no_row ? end_of(part) : unknown_time;
}

}  // namespace

class Evidence::Gatherer {
 public:
  explicit Gatherer(const Evidence& evidence)
      : timeline_(evidence.timeline_), clocks_(evidence.clocks_), hubs_(evidence.hubs_) {}

  void add_probes(const std::vector<Source>& sources) {
    std::map<Rank, const Source*> by_rank;
    for (const Source& source : sources) by_rank[source.rank()] = &source;
    for (const Source& source : sources) {
      for (const record::ClockProbe& probe : source.rows<record::ClockProbe>()) {
        const auto sender = by_rank.find(probe.sender);
        if (sender == by_rank.end()) continue;
        add(probe.sender, sender->second->ticks()(probe.sent), source.rank(),
            source.ticks()(probe.received));
      }
    }
  }

  void add_messages(std::span<const Message> messages) {
    for (const Message& message : messages) {
      if (message.send_call == no_row || message.receive_end_call == no_row) continue;
      add(message.sender, message.start, message.receiver, matching::arrival_of(message));
    }
  }

  void add_parts(std::span<const CollectivePart> parts) {
    for (const CollectivePart& part : parts) {
      const Hub& hub = hubs_[part.collective];
      const bool barrier = hub.pattern == Pattern::barrier;
      if (barrier || (hub.pattern == Pattern::from_root && part.bytes_received > 0)) {
        add(hub.rank, hub.start, part.rank, end_if_seen(part));
      }
      if (barrier || (hub.pattern == Pattern::to_root && part.bytes_sent > 0)) {
        add(part.rank, part.start, hub.rank, hub.end);
      }
    }
  }

  void add_nccl() {
    auto first = timeline_.rows<timeline::NcclPart>().begin();
    for (const timeline::NcclOperation& operation : timeline_.rows<timeline::NcclOperation>()) {
      add_nccl(operation, {first, first + operation.parts});
      first += operation.parts;
    }
  }

  std::vector<clocks::Precedence> found;

 private:
  void add(Rank before_rank, Nanos before, Rank after_rank, Nanos after) {
    if (clocks_[before_rank] == clocks_[after_rank] || after == unknown_time) return;
    found.push_back({clocks_[before_rank], clocks_[after_rank], before, after});
  }

  void add_kernels(const timeline::NcclPart& started, const timeline::NcclPart& ended) {
    if (started.kernel == no_row || ended.kernel == no_row || started.bytes <= 0) return;
    const auto& kernels = timeline_.rows<timeline::Kernel>();
    add(started.rank, kernels[started.kernel].start - gpu_clock_error, ended.rank,
        end_of(kernels[ended.kernel]) + gpu_clock_error);
  }

  void add_nccl(const timeline::NcclOperation& operation,
                std::span<const timeline::NcclPart> parts) {
    using record::NcclFunction;
    if (operation.state != timeline::CollectiveState::matched) return;
    const Pattern pattern = operation.function == NcclFunction::send
                                ? Pattern::from_root
                                : pattern_of(operation.function);
    const auto hub = std::find_if(parts.begin(), parts.end(), [&](const timeline::NcclPart& part) {
      return pattern == Pattern::barrier || part.function == NcclFunction::send ||
             part.peer == part.member;
    });
    if (hub == parts.end() || pattern == Pattern::unordered) return;
    for (const timeline::NcclPart& part : parts) {
      // MPI's own times are closer than a GPU's.
      const auto& processes = timeline_.rows<Process>();
      if (processes[hub->rank].mpi_is_whole() && processes[part.rank].mpi_is_whole()) continue;
      if (pattern != Pattern::to_root) add_kernels(*hub, part);
      if (pattern != Pattern::from_root) add_kernels(part, *hub);
    }
  }

  const timeline::Timeline& timeline_;
  const std::vector<int>& clocks_;
  const std::vector<Hub>& hubs_;
};

Evidence::Evidence(const std::vector<Source>& sources, const timeline::Timeline& timeline)
    : sources_(sources), timeline_(timeline) {
  for (const Process& process : timeline.rows<Process>()) clocks_.push_back(process.clock);
  find_hubs();
}

void Evidence::find_hubs() {
  const auto& collectives = timeline_.rows<timeline::Collective>();
  hubs_.resize(collectives.size());
  auto missing = std::count_if(collectives.begin(), collectives.end(), [](const auto& collective) {
    return collective.pattern != Pattern::unordered;
  });
  for (const CollectivePart& part : timeline_.rows<CollectivePart>()) {
    if (missing == 0) break;
    const timeline::Collective& collective = collectives[part.collective];
    Hub& hub = hubs_[part.collective];
    if (hub.rank != no_rank || collective.pattern == Pattern::unordered) continue;
    if (collective.pattern != Pattern::barrier && part.rank != collective.root) continue;
    hub = {part.start, end_if_seen(part), part.rank, collective.pattern};
    --missing;
  }
}

std::size_t Evidence::pieces() const {
  return 1 + parallel::count_pieces(timeline_.rows<Message>().size()) +
         parallel::count_pieces(timeline_.rows<CollectivePart>().size());
}

std::vector<clocks::Precedence> Evidence::piece(std::size_t index) const {
  const auto& messages = timeline_.rows<Message>();
  const std::size_t first_of_parts = 1 + parallel::count_pieces(messages.size());
  Gatherer gatherer(*this);
  gatherer.found.reserve(2 * parallel::rows_per_piece);
  if (index == 0) {
    gatherer.add_probes(sources_);
    gatherer.add_nccl();
  } else if (index < first_of_parts) {
    gatherer.add_messages(parallel::piece_of(messages, index - 1));
  } else {
    gatherer.add_parts(
        parallel::piece_of(timeline_.rows<CollectivePart>(), index - first_of_parts));
  }
  return std::move(gatherer.found);
}

}  // namespace tcmpi::assembly

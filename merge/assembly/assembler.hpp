#pragma once

#include "assembly/digest.hpp"
#include "assembly/stages.hpp"
#include "matching/buffers.hpp"
#include "matching/collectives.hpp"
#include "matching/messages.hpp"

namespace tcmpi::assembly {

class Renumbering;

/// Builds the timeline from the ranks' digests, so that few whole recordings are held at a time.
class Assembler {
 public:
  using RowCounts = std::array<std::size_t, record::All::count>;

  /// It makes room for this many records, which spares moving the largest tables as they grow.
  explicit Assembler(std::size_t most_ranks, const RowCounts& expected = {});

  /// In the order of the ranks.
  void add(Digest digest);

  /// The caller adds to the problems and remarks.
  Run& run() { return run_; }

  /// Matches, aligns and sorts. At least one rank must have been added.
  timeline::Timeline finish();

 private:
  void join_shared_rows(Digest& digest, Renumbering& numbers);
  void append_rows(timeline::Timeline& own, const Renumbering& numbers);

  Run run_;
  timeline::Timeline timeline_;
  DevicesByUuid devices_;
  std::vector<Source> sources_;
  matching::MessageMatcher messages_;
  matching::CommunicatorIndex communicators_;
  matching::CollectiveMatcher collectives_{timeline_};
  matching::BufferLinks buffers_;
};

}  // namespace tcmpi::assembly

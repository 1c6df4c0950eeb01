// What a call's name says about its waiting.
#pragma once

#include "timeline/string_set.hpp"
#include "timeline/timeline.hpp"

namespace tcmpi::graph {

struct CallKinds {
  explicit CallKinds(const Strings& strings);

  timeline::StringSet reads_clock;
  /// It blocks until other ranks do something, though no message or collective need say what.
  timeline::StringSet waits_unseen;
  timeline::StringSet polls_mpi;
  timeline::StringSet polls_gpu;
};

/// By rank, the thread that drives it: the one that started MPI, unless that leaves nearly all the
/// MPI calls and launches to another.
std::vector<ThreadId> find_leading_threads(const timeline::Timeline& timeline);

}  // namespace tcmpi::graph

// All that goes into an archive, gathered before any of it is written.
#pragma once

#include <set>

#include "exports/counters.hpp"
#include "exports/descriptions.hpp"
#include "exports/otf2/spool.hpp"

namespace tcmpi::exports::otf2 {

/// The things of one kind that records refer to. A key's position is its reference, and its value
/// what else its definition needs.
template <class Value, class... Key>
using References = FlatMap<std::tuple<Key...>, Value>;

struct Nothing {};

struct Contents {
  explicit Contents(const Excerpt& chosen)
      : excerpt(chosen),
        communicators(chosen),
        tracks(chosen),
        names(chosen.timeline()),
        describer(chosen, communicators, names) {}

  const Excerpt& excerpt;
  Communicators communicators;
  Tracks tracks;
  Names names;
  Describer describer;
  Spool spool;

  References<NameId, NameId, Category> regions;  ///< with a kernel's symbol
  References<Nothing, NameId, bool> attributes;  ///< by name, and by whether they are text
  References<Nothing, RowId> comms;
  References<std::uint32_t, RowId> windows;        ///< with their communicator's reference
  References<std::set<TrackId>, Counter> metrics;  ///< with the tracks that have them
};

}  // namespace tcmpi::exports::otf2

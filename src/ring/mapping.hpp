#pragma once

#include <memory>

#include "base/posix.hpp"
#include "ring/layout.hpp"

namespace tcmpi::ring {

struct Unmap {
  void operator()(Ring* ring) const;
};
using Mapping = std::unique_ptr<Ring, Unmap>;

struct NewRing {
  UniqueFd memory;
  Mapping ring;
};

/// Nameless memory: it does not count against /dev/shm, and no kill can leave it behind.
NewRing create_ring();

/// Maps a ring that another process made. Throws where it is not one of this build's.
Mapping map_ring(const UniqueFd& memory);

}  // namespace tcmpi::ring

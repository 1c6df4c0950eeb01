#pragma once

#include "status/waits.hpp"

namespace tcmpi::status {

struct Finding {
  std::string id;
  Hang hang = Hang::none;
  std::vector<int> ranks{};    ///< those at fault; a cycle's in its order
  std::vector<int> waiting{};  ///< those that it holds up
  std::string function{};
  std::optional<Nanos> waited{};
  std::string message{};
};

/// The first collective of each communicator on which its members disagree.
std::vector<Finding> find_mismatches(const Job& job, const Communicators& communicators,
                                     Nanos patience);

/// All kinds, the causes before their consequences.
std::vector<Finding> find_all(const Job& job, const Communicators& communicators,
                              const Waits& waits, Nanos patience);

/// Sorted, and each once.
std::vector<int> tidy(std::vector<int> ranks);

}  // namespace tcmpi::status

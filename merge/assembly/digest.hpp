#pragma once

#include "matching/halves.hpp"

namespace tcmpi::assembly {

/// All that can be made of one rank's recording without the others, so on any thread or machine.
struct Digest {
  Recording recording;     ///< without the tables that nothing more is made of
  timeline::Timeline own;  ///< of this rank alone, on its own clock
  matching::Halves halves;
  std::vector<std::uint64_t> sites;
  std::vector<std::uint32_t> device_numbers;             ///< in the recording, by row of `own`
  std::vector<record::OperationId> operations_of_parts;  ///< the same
  std::vector<record::CallId> calls_of_one_sided;        ///< the same

  /// Calls `visit(vector)` for each of the lists beside `recording` and `own`.
  template <class Visit>
  void for_each_list(Visit visit) {
    for (auto* side : {&halves.sends, &halves.receives}) {
      visit(side->routes);
      visit(side->halves);
    }
    visit(sites);
    visit(device_numbers);
    visit(operations_of_parts);
    visit(calls_of_one_sided);
  }
};

/// The recording has two clock anchors.
Digest digest(Recording recording);

}  // namespace tcmpi::assembly

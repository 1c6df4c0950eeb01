#include "bodies/intents.hpp"

#include <algorithm>

namespace tcmpi::mpi {

void show_many_requests(Call& call, std::span<const MPI_Request> requests) {
  if (concurrent_threads) return;
  auto& shown = call.recorder().whereabouts().many_requests;
  requests = requests.first(std::min(requests.size(), shown.size()));
  std::transform(requests.begin(), requests.end(), shown.begin(), key_to_await);
}

void show_library(Call& call) {
  ring::Whereabouts& shown = call.recorder().whereabouts();
  shown.any_source = MPI_ANY_SOURCE;
  shown.any_tag = MPI_ANY_TAG;
  shown.no_request = key_of(pmpi.no_request);
  shown.concurrent = concurrent_threads ? 1 : 0;
}

std::shared_ptr<ring::CommunicatorSlot> show_communicator(Call& call, Word handle,
                                                          const record::CommunicatorState& state) {
  ring::Whereabouts& shown = call.recorder().whereabouts();
  const ring::CommunicatorSlot filled{state, static_cast<ring::HandleKey>(handle),
                                      ring::SlotUse::live};
  // In turn, so that a freed one stays for a while: a peer may still be waiting on it.
  for (std::size_t tries = 0; tries < shown.communicators.size(); ++tries) {
    auto& slot = shown.communicators[shown.communicators_made++ % shown.communicators.size()];
    if (slot.use == ring::SlotUse::live) continue;
    slot = filled;
    return {&slot, [](ring::CommunicatorSlot* freed) { freed->use = ring::SlotUse::freed; }};
  }
  return std::make_shared<ring::CommunicatorSlot>(filled);
}

}  // namespace tcmpi::mpi

// Shows the parent the CUDA call that a thread waits in, since CUPTI records a call only after it.
#pragma once

#include "collectors/cupti/cupti_library.hpp"

namespace tcmpi::cupti {

void listen_for_blocking_calls(const Library& cupti, CUpti_SubscriberHandle subscriber) noexcept;

/// For any callback. The copies' callbacks, which the memory watch asks for, serve too.
void show_if_blocking(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                      const void* details) noexcept;

}  // namespace tcmpi::cupti

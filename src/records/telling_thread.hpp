// Which thread speaks for a process, so that the report and the status name the same call.
#pragma once

#include <algorithm>
#include <span>
#include <tuple>

#include "records/state.hpp"

namespace tcmpi::record {

constexpr bool is_in_a_call(const ThreadState& thread) {
  using enum Doing;
  return thread.doing == in_mpi || thread.doing == polling || thread.doing == in_gpu_call;
}

/// The threads of NCCL and the driver wait in CUDA all the time, which says nothing.
constexpr bool is_waiting(const ThreadState& thread, std::int64_t main_thread) {
  return is_in_a_call(thread) &&
         (thread.thread == main_thread || thread.doing != Doing::in_gpu_call);
}

/// Null where there is none.
inline const ThreadState* telling_thread(std::span<const ThreadState> threads,
                                         std::int64_t main_thread) {
  const auto weight = [&](const ThreadState& thread) {
    return std::tuple(thread.needs == Needs::abort, is_waiting(thread, main_thread),
                      thread.thread == main_thread);
  };
  return threads.empty() ? nullptr : &*std::ranges::max_element(threads, {}, weight);
}

}  // namespace tcmpi::record

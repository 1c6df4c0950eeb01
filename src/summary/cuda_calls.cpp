#include "summary/cuda_calls.hpp"

namespace tcmpi::summary {
namespace {

constexpr std::size_t launches_remembered = 1 << 14;
constexpr std::size_t most_calls_held_back = 1024;
constexpr std::size_t most_threads = 64;

void count(const record::CudaCall& call, Activities& activities) {
  activities.add({.name = call.function, .kind = record::ActivityKind::cuda_call}, call.duration);
}

bool lies_in(const record::CudaCall& inner, const record::CudaCall& outer) {
  return inner.start >= outer.start && inner.start < outer.start + outer.duration;
}

}  // namespace

CudaCalls::Launch& CudaCalls::launch(record::Correlation correlation) {
  launches_.resize(launches_remembered);
  return launches_[correlation % launches_remembered];
}

void CudaCalls::add(const record::Batch& batch, const RecordedClock& clock, Names& names,
                    Activities& activities,
                    const std::function<void(const record::CudaCall&)>& on_blocking) {
  for (record::CudaCall call : batch.rows<record::CudaCall>()) {
    call.function = names.keep(call.function);
    Launch& remembered = launch(call.correlation);
    remembered.call = call;
    if (remembered.blocking_copy == call.correlation ||
        record::always_blocks(names.text(call.function))) {
      on_blocking(call);
    }

    if (held_back_.size() == most_threads && !held_back_.contains(call.thread)) {
      finish(activities);
      held_back_.clear();
    }
    call = clock.applied_to(call);
    std::deque<record::CudaCall>& latest = held_back_[call.thread];
    while (!latest.empty() && lies_in(latest.back(), call)) latest.pop_back();
    if (latest.empty() || !lies_in(call, latest.back())) latest.push_back(call);
    if (latest.size() > most_calls_held_back) {
      count(latest.front(), activities);
      latest.pop_front();
    }
  }
  for (const record::Copy& copy : batch.rows<record::Copy>()) {
    if (!blocks_its_call(copy)) continue;
    Launch& remembered = launch(copy.correlation);
    remembered.blocking_copy = copy.correlation;
    if (remembered.call.correlation == copy.correlation) on_blocking(remembered.call);
  }
}

void CudaCalls::finish(Activities& activities) const {
  for (const auto& thread : held_back_) {
    for (const record::CudaCall& call : thread.second) count(call, activities);
  }
}

}  // namespace tcmpi::summary

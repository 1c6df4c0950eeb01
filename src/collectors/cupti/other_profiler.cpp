#include "collectors/cupti/other_profiler.hpp"

#include <dlfcn.h>

#include <atomic>

#include "base/clock.hpp"
#include "base/dynamic_section.hpp"
#include "base/posix.hpp"
#include "collectors/core/recorder.hpp"

namespace tcmpi::cupti {
namespace {

using record::Source;

const Library* library = nullptr;
void (*step_aside_now)() = nullptr;

// Other threads may still call CUDA while the process exits.
constexpr std::int32_t most_calls_in_flight = 100;
std::atomic<record::Correlation> latest_made{0};
std::atomic<record::Correlation> latest_delivered{0};

void note_once(std::atomic_flag& said, Source source, const char* what) noexcept {
  const Unnoticed unnoticed;
  collector::ThreadRecorder* recorder = collector::recorder();
  if (recorder == nullptr || said.test_and_set()) return;
  recorder->note(source, record::SourceState::unavailable, what);
}

void note_takeover() noexcept {
  static std::atomic_flag said;
  note_once(said, Source::cuda,
            "the program's own profiler took CUPTI over, so all from its start on is missing");
}

/// The ids wrap around.
std::int32_t calls_between(record::Correlation earlier, record::Correlation later) {
  return static_cast<std::int32_t>(later - earlier);
}

CUptiResult CUPTIAPI subscribe(CUpti_SubscriberHandle* subscriber, CUpti_CallbackFunc callback,
                               void* data) {
  static std::atomic_flag said;
  const CUptiResult result = library->subscribe(subscriber, callback, data);
  if (result != CUPTI_SUCCESS) {
    note_once(said, Source::other_profiler,
              "the program's own profiler could not record the GPU, as tcmpi holds CUPTI; "
              "--trace mpi,nvtx leaves it free");
  }
  return result;
}

std::uint64_t CUPTIAPI read_wall_clock() { return read_clock(CLOCK_REALTIME); }

/// CUPTI has one clock, which stays tcmpi's for as long as the records do.
std::atomic<CUpti_TimestampCallbackFunc> programs_clock{read_wall_clock};
std::atomic<bool> stepped_aside{false};

CUptiResult CUPTIAPI register_clock(CUpti_TimestampCallbackFunc clock) {
  if (stepped_aside || clock == nullptr) return library->register_clock(clock);
  programs_clock = clock;
  return CUPTI_SUCCESS;
}

CUptiResult CUPTIAPI register_buffers(CUpti_BuffersCallbackRequestFunc request,
                                      CUpti_BuffersCallbackCompleteFunc complete) {
  step_aside_now();
  note_takeover();
  if (!stepped_aside.exchange(true)) library->register_clock(programs_clock);
  return library->register_buffers(request, complete);
}

}  // namespace

void note_call_made(record::Correlation call) noexcept {
  latest_made.store(call, std::memory_order_relaxed);
}

void note_call_delivered(record::Correlation call) noexcept {
  if (calls_between(latest_delivered, call) > 0)
    latest_delivered.store(call, std::memory_order_relaxed);
}

bool calls_are_missing() noexcept {
  const record::Correlation made = latest_made;
  return made != 0 && calls_between(latest_delivered, made) > most_calls_in_flight;
}

void check_for_takeover() noexcept {
  if (calls_are_missing()) note_takeover();
}

void watch_for_other_profiler(const Library& cupti, void (*step_aside)()) {
  // A program that has CUPTI of another major version must keep calling that one.
  for (int version = 11; version <= CUDA_VERSION / 1000 + 2; ++version) {
    const std::string name = "libcupti.so." + std::to_string(version);
    if (version != CUDA_VERSION / 1000 &&
        dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr) {
      return;
    }
  }
  library = &cupti;
  step_aside_now = step_aside;
  const std::array<Body, 3> replacements{
      {{"cuptiActivityRegisterCallbacks", address_of(register_buffers)},
       {"cuptiActivityRegisterTimestampCallback", address_of(register_clock)},
       {"cuptiSubscribe", address_of(subscribe)}}};
  redirect_all_calls(replacements);
}

}  // namespace tcmpi::cupti

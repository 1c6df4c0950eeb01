// Loaded by the CUDA driver as it starts, through CUDA_INJECTION64_PATH.
#include <pthread.h>

#include <csignal>
#include <cstdlib>
#include <mutex>
#include <string>
#include <thread>
#include <unordered_map>

#include "base/error.hpp"
#include "base/posix.hpp"
#include "collectors/core/recorder.hpp"
#include "collectors/cupti/activity.hpp"
#include "collectors/cupti/cupti_library.hpp"

namespace tcmpi::cupti {
namespace {

using collector::ThreadRecorder;
using record::SourceState;

// CUPTI keeps one buffer for each thread that calls CUDA.
constexpr std::size_t buffer_size = 512UL * 1024;
constexpr auto flush_period = std::chrono::milliseconds(250);

struct Collector {
  Library cupti;
  pid_t process = getpid();
  std::mutex flush_mutex;
  bool finished = false;
};
Collector* active = nullptr;  // never destroyed: CUPTI calls back until the process is gone

/// Names for one buffer, in which the same few recur.
class BufferNames : public Names {
 public:
  explicit BufferNames(ThreadRecorder& recorder) : recorder_(recorder) {}

  StringId text(std::string_view text) override { return recorder_.intern(text); }

  StringId function(record::CudaApi api, std::uint32_t callback_id) override {
    const bool driver = api == record::CudaApi::driver;
    StringId& id = functions_[callback_id * 2 + (driver ? 1 : 0)];
    if (id == 0) {
      const char* name = nullptr;
      active->cupti.callback_name(driver ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API,
                                  callback_id, &name);
      id = name != nullptr ? text(without_version(name))
                           : text("CUDA call " + std::to_string(callback_id));
    }
    return id;
  }

 private:
  ThreadRecorder& recorder_;
  std::unordered_map<std::uint32_t, StringId> functions_;
};

void record_loss(ThreadRecorder& recorder, record::GapCause cause, std::uint64_t lost) {
  if (lost > 0) recorder.append(record::Gap{.start = recorder.now(), .lost = lost, .cause = cause});
}

void record_buffer(ThreadRecorder& recorder, std::uint8_t* buffer, std::size_t filled) {
  BufferNames names(recorder);
  std::uint64_t untimed = 0;
  const auto append = [&]<class Row>(const Row& row) {
    if constexpr (std::is_same_v<Row, Untimed>) {
      ++untimed;
    } else if constexpr (!std::is_same_v<Row, Ignored>) {
      recorder.append(row);
    }
  };
  CUpti_Activity* activity = nullptr;
  while (filled > 0 && active->cupti.next_record(buffer, filled, &activity) == CUPTI_SUCCESS) {
    std::visit(append, translate(*activity, names));
  }
  record_loss(recorder, record::GapCause::gpu_unfinished, untimed);
}

void CUPTIAPI give_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(buffer_size));
  *size = *buffer != nullptr ? buffer_size : 0;
  *most_records = 0;
}

void CUPTIAPI take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                          std::size_t /*size*/, std::size_t filled) {
  const Unnoticed unnoticed;
  ThreadRecorder* recorder = active->process == getpid() ? collector::recorder() : nullptr;
  if (recorder != nullptr) {
    collector::guarded(*recorder, [&] { record_buffer(*recorder, buffer, filled); });
    std::size_t dropped = 0;
    active->cupti.dropped_records(context, stream, &dropped);
    record_loss(*recorder, record::GapCause::cupti_dropped, dropped);
  }
  std::free(buffer);
}

std::uint64_t CUPTIAPI read_time() { return raw(collector::now()); }

/// Flushes the buffers whose work has finished. False once the process is exiting.
bool flush_finished_work() {
  const std::lock_guard lock(active->flush_mutex);
  if (!active->finished) active->cupti.flush_all(0);
  return !active->finished;
}

void CUPTIAPI before_context_ends(void* /*data*/, CUpti_CallbackDomain /*domain*/,
                                  CUpti_CallbackId /*id*/, const void* /*details*/) {
  if (active->process == getpid()) active->cupti.flush_all(0);
}

void flush_at_exit() {
  if (active->process != getpid()) return;
  {
    const std::lock_guard lock(active->flush_mutex);
    active->finished = true;
  }
  active->cupti.flush_all(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  if (ThreadRecorder* recorder = collector::recorder()) {
    recorder->note(record::Source::cuda, SourceState::finished);
  }
}

void start_flush_timer() {
  // The thread inherits this mask, and so never takes a signal that is meant for the program.
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  pthread_t timer{};
  const auto run = [](void* /*unused*/) -> void* {
    pthread_setname_np(pthread_self(), "tcmpi-flush");
    do {
      std::this_thread::sleep_for(flush_period);
    } while (flush_finished_work());
    return nullptr;
  };
  if (pthread_create(&timer, nullptr, run, nullptr) == 0) pthread_detach(timer);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

void start_recording() {
  active = new Collector;
  const Library& cupti = active->cupti;
  CUpti_SubscriberHandle subscriber = nullptr;
  const CUptiResult subscribed = cupti.subscribe(&subscriber, before_context_ends, nullptr);
  if (subscribed == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    throw Error("another profiler in the process already uses CUPTI");
  }
  cupti.check(subscribed, "cuptiSubscribe");
  cupti.check(cupti.enable_callback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                                    CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING),
              "cuptiEnableCallback");
  // CUPTI's own clock is the wall clock, which NTP steps. This must precede the first enable.
  cupti.check(cupti.register_clock(read_time), "cuptiActivityRegisterTimestampCallback");
  cupti.check(cupti.set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM),
              "cuptiSetThreadIdType");
  cupti.check(cupti.register_buffers(give_buffer, take_buffer), "cuptiActivityRegisterCallbacks");
  for (const CUpti_ActivityKind kind :
       {CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_CONTEXT, CUPTI_ACTIVITY_KIND_STREAM,
        CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
        CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_RUNTIME,
        CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
        CUPTI_ACTIVITY_KIND_CUDA_EVENT}) {
    cupti.check(cupti.enable(kind), "cuptiActivityEnable");
  }
  std::atexit(flush_at_exit);
  start_flush_timer();
}

}  // namespace
}  // namespace tcmpi::cupti

// NOLINTNEXTLINE(readability-identifier-naming): the driver looks for this name
extern "C" int InitializeInjection() {
  using namespace tcmpi;
  const Unnoticed unnoticed;
  collector::record_after_fork();
  collector::ThreadRecorder* recorder = collector::recorder();
  if (recorder == nullptr || cupti::active != nullptr) return 1;
  try {
    cupti::start_recording();
    recorder->note(record::Source::cuda, record::SourceState::recording);
  } catch (const std::exception& error) {
    recorder->note(record::Source::cuda, record::SourceState::unavailable, error.what());
  }
  return 1;  // CUDA must start either way
}

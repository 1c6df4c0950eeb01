#include "collectors/cupti/blocking_calls.hpp"

#include <array>
#include <string_view>

#include "collectors/core/recorder.hpp"
#include "collectors/cupti/activity.hpp"

namespace tcmpi::cupti {
namespace {

/// By callback id; empty for a call that is not shown. CUPTI's names last as long as it does.
std::array<std::string_view, CUPTI_RUNTIME_TRACE_CBID_SIZE> runtime_names;
std::array<std::string_view, CUPTI_DRIVER_TRACE_CBID_SIZE> driver_names;

std::span<std::string_view> names_in(CUpti_CallbackDomain domain) {
  if (domain == CUPTI_CB_DOMAIN_RUNTIME_API) return runtime_names;
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) return driver_names;
  return {};
}

}  // namespace

void listen_for_blocking_calls(const Library& cupti, CUpti_SubscriberHandle subscriber) noexcept {
  for (const auto domain : {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_CB_DOMAIN_DRIVER_API}) {
    const std::span<std::string_view> names = names_in(domain);
    for (CUpti_CallbackId id = 1; id < names.size(); ++id) {
      const char* versioned = nullptr;
      if (cupti.callback_name(domain, id, &versioned) != CUPTI_SUCCESS || versioned == nullptr) {
        continue;
      }
      const std::string_view name = without_version(versioned);
      const bool synchronises = name.find("Synchronize") != name.npos;
      if (synchronises || name.find("Memcpy") != name.npos) names[id] = name;
      if (synchronises) cupti.enable_callback(1, subscriber, domain, id);
    }
  }
}

void show_if_blocking(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                      const void* details) noexcept {
  const std::span<std::string_view> names = names_in(domain);
  if (id >= names.size() || names[id].empty()) return;
  collector::ThreadRecorder* recorder = collector::recorder();
  if (recorder == nullptr) return;
  if (static_cast<const CUpti_CallbackData*>(details)->callbackSite == CUPTI_API_ENTER) {
    recorder->enter_gpu_call(names[id]);
  } else {
    recorder->leave_gpu_call();
  }
}

}  // namespace tcmpi::cupti

#include "collectors/cupti/cupti_library.hpp"

#include <dlfcn.h>

#include <cstdint>
#include <string>

#include "base/error.hpp"

namespace tcmpi::cupti {
namespace {

constexpr int built_for = CUDA_VERSION / 1000;

void* open_cupti() {
  const std::string name = "libcupti.so." + std::to_string(built_for);
  constexpr int mode = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE;
  void* library = dlopen(name.c_str(), mode | RTLD_NOLOAD);
  if (library == nullptr) library = dlopen(TCMPI_CUPTI_LIBRARY, mode);
  if (library == nullptr) library = dlopen(name.c_str(), mode);
  if (library == nullptr) {
    throw Error(name + " was not found; add its directory to LD_LIBRARY_PATH");
  }
  return library;
}

template <class Function>
void bind(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (function == nullptr) throw Error(std::string("this CUPTI has no ") + name);
}

}  // namespace

Library::Library() {
  void* library = open_cupti();
  bind(library, "cuptiActivityEnable", enable);
  bind(library, "cuptiActivityFlushAll", flush_all);
  bind(library, "cuptiActivityGetNextRecord", next_record);
  bind(library, "cuptiActivityGetNumDroppedRecords", dropped_records);
  bind(library, "cuptiActivityRegisterCallbacks", register_buffers);
  bind(library, "cuptiActivityRegisterTimestampCallback", register_clock);
  bind(library, "cuptiEnableCallback", enable_callback);
  bind(library, "cuptiGetCallbackName", callback_name);
  bind(library, "cuptiGetResultString", result_string);
  bind(library, "cuptiGetVersion", version);
  bind(library, "cuptiSetThreadIdType", set_thread_id_type);
  bind(library, "cuptiSubscribe", subscribe);

  // Records only grow at their end within a major version, which numbers itself xxyyzz from 13 on.
  std::uint32_t found = 0;
  check(version(&found), "cuptiGetVersion");
  if (found / 10000 != CUPTI_API_VERSION / 10000) {
    throw Error("CUPTI " + std::to_string(found) + " is loaded, but tcmpi was built for " +
                std::to_string(CUPTI_API_VERSION));
  }
}

void Library::check(CUptiResult result, const char* what) const {
  if (result == CUPTI_SUCCESS) return;
  const char* cause = "an unknown error";
  result_string(result, &cause);
  throw Error(std::string(what) + " failed with " + cause);
}

}  // namespace tcmpi::cupti

#include "collectors/cupti/cupti_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstdint>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/posix.hpp"

namespace tcmpi::cupti {
namespace {

constexpr int built_for = CUDA_VERSION / 1000;

std::string directory_of(const std::string& file) { return file.substr(0, file.rfind('/') + 1); }

/// Where CUPTI may be, best first. The empty one stands for the loader's own search.
std::vector<std::string> cupti_directories() {
  std::vector<std::string> directories{directory_of(TCMPI_CUPTI_LIBRARY), ""};
  const std::string major = std::to_string(built_for);
  // Python's wheels and conda keep it near the runtime, on no search path.
  if (void* runtime = dlopen(("libcudart.so." + major).c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
    if (const link_map* file = nullptr; dlinfo(runtime, RTLD_DI_LINKMAP, &file) == 0) {
      directories.push_back(directory_of(file->l_name));
      directories.push_back(directory_of(file->l_name) + "../../cuda_cupti/lib/");
    }
    dlclose(runtime);
  }
  for (const std::string& toolkit : {environment("CUDA_HOME"), environment("CUDA_PATH"),
                                     "/usr/local/cuda-" + major, std::string("/usr/local/cuda")}) {
    if (toolkit.empty()) continue;
    for (const char* folder : {"/extras/CUPTI/lib64/", "/lib64/", "/lib/"}) {
      directories.push_back(toolkit + folder);
    }
  }
  return directories;
}

void* open_cupti() {
  // With its version, since the build's toolkit may since have been replaced by another.
  const std::string name = "libcupti.so." + std::to_string(built_for);
  constexpr int mode = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE;
  if (void* loaded = dlopen(name.c_str(), mode | RTLD_NOLOAD)) return loaded;
  for (const std::string& directory : cupti_directories()) {
    if (void* library = dlopen((directory + name).c_str(), mode)) return library;
  }
  throw Error(name + " was not found; set CUDA_HOME, or add its directory to LD_LIBRARY_PATH");
}

}  // namespace

void* Library::find_symbol(const char* name) const {
  void* symbol = dlsym(handle, name);
  if (symbol == nullptr) throw Error(std::string("this CUPTI has no ") + name);
  return symbol;
}

bool Library::has(const char* name) const { return dlsym(handle, name) != nullptr; }

Library::Library() : handle(open_cupti()) {
  const auto bind = [this]<class Function>(const char* name, Function& function) {
    function = find<Function>(name);
  };
  bind("cuptiActivityEnable", enable);
  bind("cuptiActivityFlushAll", flush_all);
  bind("cuptiActivityGetNextRecord", next_record);
  bind("cuptiActivityGetNumDroppedRecords", dropped_records);
  bind("cuptiActivityRegisterCallbacks", register_buffers);
  bind("cuptiActivityRegisterTimestampCallback", register_clock);
  bind("cuptiEnableCallback", enable_callback);
  bind("cuptiGetCallbackName", callback_name);
  bind("cuptiGetResultString", result_string);
  bind("cuptiGetVersion", version);
  bind("cuptiSetThreadIdType", set_thread_id_type);
  bind("cuptiSubscribe", subscribe);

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

#include "nccl_library.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <sstream>
#include <stdexcept>
#include <string>

namespace examples {
namespace {

constexpr const char* library_name = "libnccl.so.2";

/// In the order of a linked library: the user's choice, then the build's, then the system's.
void open_nccl() {
  constexpr int mode = RTLD_NOW | RTLD_GLOBAL;
  if (dlopen(library_name, mode | RTLD_NOLOAD) != nullptr) return;
  const char* chosen = std::getenv("LD_LIBRARY_PATH");
  std::istringstream directories(chosen != nullptr ? chosen : "");
  for (std::string directory; std::getline(directories, directory, ':');) {
    if (dlopen((directory + "/" + library_name).c_str(), mode) != nullptr) return;
  }
  for (const char* path : {EXAMPLES_NCCL_LIBRARY, library_name}) {
    if (dlopen(path, mode) != nullptr) return;
  }
  throw std::runtime_error(std::string(dlerror()) + "; add NCCL's directory to LD_LIBRARY_PATH");
}

template <class Function>
void look_up(const char* name, Function& function) {
  // Not in the library's own handle, so that a preloaded tool still sees the calls.
  function = reinterpret_cast<Function>(dlsym(RTLD_DEFAULT, name));
  if (function == nullptr) throw std::runtime_error(std::string("this NCCL has no ") + name);
}

Nccl load() {
  open_nccl();
  Nccl functions{};
  look_up("ncclCommDestroy", functions.comm_destroy);
  look_up("ncclCommInitRank", functions.comm_init_rank);
  look_up("ncclGetErrorString", functions.get_error_string);
  look_up("ncclGetLastError", functions.get_last_error);
  look_up("ncclGetUniqueId", functions.get_unique_id);
  look_up("ncclGroupEnd", functions.group_end);
  look_up("ncclGroupStart", functions.group_start);
  look_up("ncclRecv", functions.recv);
  look_up("ncclSend", functions.send);
  return functions;
}

}  // namespace

const Nccl& nccl() {
  static const Nccl functions = load();
  return functions;
}

}  // namespace examples

#include "library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <string>
#include <vector>

#include "base/posix.hpp"

namespace tcmpi::mpi {

Library pmpi{};
std::atomic<Abi> abi{Abi::unknown};

namespace {

/// Python and other hosts of plug-ins load MPI where RTLD_NEXT does not look.
void* find_in_local_libraries(const char* name) {
  std::vector<std::string> libraries;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* found) {
        static_cast<std::vector<std::string>*>(found)->emplace_back(object->dlpi_name);
        return 0;
      },
      &libraries);
  for (const std::string& path : libraries) {
    void* library = path.empty() ? nullptr : dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    void* symbol = dlsym(library, name);
    if (symbol != nullptr) return symbol;  // and keep it loaded
    dlclose(library);
  }
  return nullptr;
}

template <class Pointer>
bool bind(Pointer& pointer, const char* name) {
  // The executable comes first, as it may hold its own copy of a handle's object.
  void* symbol = dlsym(RTLD_DEFAULT, name);
  pointer = reinterpret_cast<Pointer>(symbol != nullptr ? symbol : find_next_symbol(name));
  return pointer != nullptr;
}

bool bind_open_mpi() {
  bool found = bind(pmpi.world, "ompi_mpi_comm_world") && bind(pmpi.self, "ompi_mpi_comm_self") &&
               bind(pmpi.no_communicator, "ompi_mpi_comm_null") &&
               bind(pmpi.byte, "ompi_mpi_byte") &&
               bind(pmpi.finished_request, "ompi_request_empty");
#define TCMPI_BIND(name) found = found && bind(pmpi.name, "PMPI_" #name);
  TCMPI_PMPI_FUNCTIONS(TCMPI_BIND)
#undef TCMPI_BIND
  return found;
}

}  // namespace

void* find_next_symbol(const char* name) noexcept {
  const Unnoticed unnoticed;
  void* symbol = dlsym(RTLD_NEXT, name);
  if (symbol != nullptr) return symbol;
  try {
    symbol = find_in_local_libraries(name);
  } catch (const std::exception&) {
    symbol = nullptr;
  }
  dlerror();  // the failed look-ups are not the program's
  return symbol;
}

bool program_defines(const char* name) noexcept {
  void* first = dlsym(RTLD_DEFAULT, name);
  Dl_info place{};
  void* entry = nullptr;
  const bool differs = first != nullptr && first != dlsym(RTLD_NEXT, name);
  dlerror();
  // An executable that only takes a function's address has a stub for it, which is no definition.
  return differs && dladdr1(first, &place, &entry, RTLD_DL_SYMENT) != 0 && entry != nullptr &&
         static_cast<const ElfW(Sym)*>(entry)->st_shndx != SHN_UNDEF;
}

Abi identify_library() noexcept {
  static const Abi found = bind_open_mpi() ? Abi::ours : Abi::foreign;
  abi.store(found, std::memory_order_release);
  return found;
}

std::int64_t bytes_received(const MPI_Status& status) {
  int count = 0;
  pmpi.Get_count(&status, pmpi.byte, &count);
  if (count != MPI_UNDEFINED) return count;
  MPI_Count large = 0;
  pmpi.Get_elements_x(&status, pmpi.byte, &large);
  return large;
}

bool consumed_message(int result) {
  if (result == MPI_SUCCESS) return true;
  int kind = MPI_SUCCESS;
  pmpi.Error_class(result, &kind);
  return kind == MPI_ERR_TRUNCATE;
}

}  // namespace tcmpi::mpi

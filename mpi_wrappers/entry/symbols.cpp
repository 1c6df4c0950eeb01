#include "entry/symbols.hpp"

#include <dlfcn.h>
#include <link.h>

#include <vector>

#include "base/posix.hpp"

namespace tcmpi::mpi {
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

void* find_from(void* scope, const char* name) noexcept {
  const Unnoticed unnoticed;
  void* symbol = dlsym(scope, name);
  if (symbol != nullptr) return symbol;
  try {
    symbol = find_in_local_libraries(name);
  } catch (const std::exception&) {
    symbol = nullptr;
  }
  dlerror();  // the failed look-ups are not the program's
  return symbol;
}

}  // namespace

void* find_next_symbol(const char* name) noexcept { return find_from(RTLD_NEXT, name); }

void* find_symbol(const char* name) noexcept { return find_from(RTLD_DEFAULT, name); }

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

const link_map* object_at(const void* address) noexcept {
  Dl_info place{};
  void* object = nullptr;
  if (address == nullptr || dladdr1(address, &place, &object, RTLD_DL_LINKMAP) == 0) return nullptr;
  return static_cast<const link_map*>(object);
}

}  // namespace tcmpi::mpi

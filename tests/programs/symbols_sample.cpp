// Prints, for each of its calls to `report`: a label, the return address in the file, and the line.
#include <dlfcn.h>
#include <link.h>

#include <cstdint>
#include <cstdio>

extern "C" [[gnu::noinline]] void report(const char* label, int line) {
  void* address = __builtin_return_address(0);
  Dl_info info{};
  link_map* file = nullptr;
  dladdr1(address, &info, reinterpret_cast<void**>(&file), RTLD_DL_LINKMAP);
  std::printf("%s %zu %d\n", label, reinterpret_cast<std::uintptr_t>(address) - file->l_addr, line);
}

#ifndef ONLY_REPORT
namespace sample {

[[gnu::always_inline]] inline void inlined(int /*unused*/) { report("inlined", __LINE__); }

[[gnu::noinline]] void exported() {
  report("exported", __LINE__);
  inlined(0);
}

[[gnu::noinline, gnu::visibility("hidden")]] void hidden() { report("hidden", __LINE__); }

// Long enough to cover the real code once the linker has discarded it and moved it to address 0.
#define FOUR_TIMES(code) code code code code
[[gnu::visibility("hidden")]] void unused() {
  FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(report("unused", __LINE__);)))))
}

}  // namespace sample

int main() {
  sample::exported();
  sample::hidden();
}
#endif

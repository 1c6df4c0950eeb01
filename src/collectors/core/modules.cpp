#include <link.h>

#include <span>
#include <vector>

#include "collectors/core/recorder.hpp"
#include "collectors/core/session.hpp"

namespace tcmpi::collector {
namespace {

struct Segment {
  record::Module module;
  std::string path;
};

int collect_segments(dl_phdr_info* object, std::size_t /*size*/, void* found) noexcept {
  try {
    for (const auto& header : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      if (header.p_type != PT_LOAD || (header.p_flags & PF_X) == 0) continue;
      const bool is_program = object->dlpi_name[0] == '\0';
      static_cast<std::vector<Segment>*>(found)->push_back(
          {{.address = object->dlpi_addr + header.p_vaddr,
            .size = header.p_memsz,
            .bias = object->dlpi_addr},
           is_program ? read_link("/proc/self/exe") : object->dlpi_name});
    }
    return 0;
  } catch (const std::exception&) {
    return 1;
  }
}

}  // namespace

void record_modules(ThreadRecorder& recorder) noexcept {
  const Unnoticed unnoticed;
  guarded(recorder, [&] {
    std::vector<Segment> segments;
    dl_iterate_phdr(collect_segments, &segments);
    const std::lock_guard lock(session()->modules_mutex);
    for (Segment& segment : segments) {
      if (!session()->module_addresses.insert(segment.module.address).second) continue;
      segment.module.path = recorder.intern(segment.path);
      recorder.append(segment.module);
    }
  });
}

}  // namespace tcmpi::collector

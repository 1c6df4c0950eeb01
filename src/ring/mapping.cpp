#include "ring/mapping.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/error.hpp"

namespace tcmpi::ring {
namespace {

Mapping map(const UniqueFd& memory) {
  void* address = mmap(nullptr, sizeof(Ring), PROT_READ | PROT_WRITE, MAP_SHARED, memory.get(), 0);
  if (address == MAP_FAILED) throw os_error("cannot map the ring");
  return Mapping(static_cast<Ring*>(address));
}

}  // namespace

void Unmap::operator()(Ring* ring) const { munmap(ring, sizeof(Ring)); }

NewRing create_ring() {
  // Growing a file past this limit would kill the program with SIGXFSZ.
  rlimit file_size{};
  if (getrlimit(RLIMIT_FSIZE, &file_size) == 0 && file_size.rlim_cur < sizeof(Ring)) {
    throw Error("the file size limit (ulimit -f) is below the ring's " +
                std::to_string(sizeof(Ring)) + " bytes");
  }
  UniqueFd memory(memfd_create("tcmpi-ring", MFD_CLOEXEC));
  if (!memory || ftruncate(memory.get(), sizeof(Ring)) != 0) throw os_error("cannot make the ring");
  Mapping ring = map(memory);  // all zero
  ring->version = protocol;
  ring->backlog_limit = block_count;
  return {std::move(memory), std::move(ring)};
}

Mapping map_ring(const UniqueFd& memory) {
  struct stat status {};
  if (fstat(memory.get(), &status) == 0 && status.st_size == sizeof(Ring)) {
    Mapping ring = map(memory);
    if (ring->version == protocol) return ring;
  }
  throw Error("the collector in the program is from another version of tcmpi");
}

}  // namespace tcmpi::ring

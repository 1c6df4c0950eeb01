// Preloaded, it makes any file system refuse locks as Lustre and NFS may.
#include <cerrno>

extern "C" int flock(int /*descriptor*/, int /*operation*/) {
  errno = ENOLCK;
  return -1;
}

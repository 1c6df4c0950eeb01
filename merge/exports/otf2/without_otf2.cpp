#include "base/error.hpp"
#include "exports/formats.hpp"

namespace tcmpi::exports::otf2 {

void require_library() {
  throw Error("--format otf2 needs OTF2 3; install libopen-trace-format2-dev and rebuild tcmpi");
}

Tally write(const Excerpt& /*excerpt*/, const Destination& /*destination*/) {
  require_library();
  return {};
}

}  // namespace tcmpi::exports::otf2

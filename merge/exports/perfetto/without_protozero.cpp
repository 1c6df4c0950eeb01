#include "base/error.hpp"
#include "exports/formats.hpp"

namespace tcmpi::exports::perfetto {

void require_library() {
  throw Error("--format perfetto needs protozero; install libprotozero-dev and rebuild tcmpi");
}

Tally write(const Excerpt& /*excerpt*/, const Destination& /*destination*/) {
  require_library();
  return {};
}

}  // namespace tcmpi::exports::perfetto

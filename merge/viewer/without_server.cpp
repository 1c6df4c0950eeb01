#include "base/error.hpp"
#include "viewer/server.hpp"

namespace tcmpi::viewer {

void require_server() {
  throw Error(
      "this tcmpi was built without cpp-httplib (libcpp-httplib-dev), so it cannot serve; "
      "`tcmpi merge RUN` still writes RUN/report.html");
}

void serve(const DerivedFile& /*file*/, int /*port*/,
           const std::function<void(int, const std::string&)>& /*when_listening*/) {
  require_server();
}

}  // namespace tcmpi::viewer

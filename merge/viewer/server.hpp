#pragma once

#include <functional>

#include "viewer/derived.hpp"

namespace tcmpi::viewer {

/// Throws in a build without an HTTP library, so that this is known before a merge.
void require_server();

/// Serves the page and its data on the loopback address, to those who have the token, until the
/// process ends. With port 0 the system chooses one.
void serve(const DerivedFile& file, int port,
           const std::function<void(int port, const std::string& token)>& when_listening);

}  // namespace tcmpi::viewer

// Files that must not outlast a command which is interrupted.
#pragma once

#include <string>

namespace tcmpi {

/// SIGINT, SIGTERM and SIGHUP then remove every Leftover before they end the process.
void remove_leftovers_on_signals();

/// Names such a file while it lives.
class Leftover {
 public:
  explicit Leftover(const std::string& path);
  Leftover(const Leftover&) = delete;
  Leftover& operator=(const Leftover&) = delete;
  ~Leftover();

 private:
  std::size_t slot_ = 0;
};

}  // namespace tcmpi

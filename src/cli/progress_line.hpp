#pragma once

#include <thread>

namespace tcmpi::cli {

/// While it lives, one line of a terminal on stderr shows the stage of work that takes long.
class ProgressLine {
 public:
  ProgressLine();

 private:
  std::jthread painter_;
};

}  // namespace tcmpi::cli

#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "launcher/volume.hpp"

namespace tcmpi::launcher {

struct Options {
  std::vector<std::string> command;
  std::filesystem::path directory;  ///< empty for the default name
  std::filesystem::path scratch;    ///< empty to write into the directory from the start
  bool force = false;
  bool probe_clocks = true;
  Volume volume;
};

struct FinishedRun {
  std::filesystem::path directory;
  int ranks;
};

/// Runs and records the program, then ends this process as the program ended. The last tcmpi of
/// the job to have written its files calls `when_all_written`. Throws only before the program
/// starts.
[[noreturn]] void record_program(const Options& options,
                                 const std::function<void(const FinishedRun&)>& when_all_written);

}  // namespace tcmpi::launcher

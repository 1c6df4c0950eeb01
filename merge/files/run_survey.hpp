#pragma once

#include <filesystem>

#include "assembly/assembler.hpp"

namespace tcmpi::files {

/// Which of a directory's files make up the run, as far as their headers say.
struct RunSurvey {
  struct Claims {
    std::int64_t rank;
    std::vector<std::filesystem::path> files;  ///< the best first
  };

  std::vector<Claims> ranks;  ///< rising
  assembly::Assembler::RowCounts rows{};
  std::vector<std::string> problems;
  std::vector<std::string> remarks;
};

RunSurvey survey_run(const std::filesystem::path& run);

}  // namespace tcmpi::files

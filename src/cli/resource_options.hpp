#pragma once

#include <CLI/CLI.hpp>

#include "cli/progress_line.hpp"
#include "parallel/tasks.hpp"

namespace tcmpi::cli {

/// How much of the machine a command that merges or analyses may take.
class ResourceOptions {
 public:
  explicit ResourceOptions(CLI::App& app);

  /// After parsing. The limit on memory holds for the rest of the process's life.
  void apply(const std::string& run);

  [[nodiscard]] unsigned threads() const { return thread_count_; }
  /// That the memory allows.
  [[nodiscard]] unsigned most_threads() const { return most_threads_; }

  /// The best place for a large temporary file.
  [[nodiscard]] const std::string& scratch() const { return scratch_; }

  /// Calls `work` with the threads running and its progress shown, and gives its result.
  template <class Work>
  [[nodiscard]] auto run(Work work) const {
    const parallel::Threads threads(thread_count_);
    const ProgressLine progress;
    return work();
  }

 private:
  unsigned thread_count_ = 1;
  unsigned most_threads_ = 1;
  std::string scratch_;
  const CLI::Option* threads_;
  const CLI::Option* memory_;
};

}  // namespace tcmpi::cli

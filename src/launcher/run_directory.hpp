#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/job.hpp"
#include "launcher/scratch.hpp"

namespace tcmpi::launcher {

/// Another rank of this job has locked the directory, and does not come back from it.
struct StalledDirectory : Error {
  using Error::Error;
};

/// A run's directory, as one of the tcmpi processes that share it sees it.
class RunDirectory {
 public:
  /// Makes or joins the directory; an empty `path` means the default name. Throws where it is not
  /// writable, or holds an earlier run and `force` is off. `scratch` may be empty.
  RunDirectory(const std::filesystem::path& path, const std::string& program, const JobPlace& place,
               bool force, const std::filesystem::path& scratch);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const std::string& run_id() const { return run_id_; }
  [[nodiscard]] std::filesystem::path roll_call() const;

  /// Where this process keeps its journals.
  [[nodiscard]] const std::filesystem::path& journals() const {
    return scratch_ ? scratch_->path() : path_;
  }

  /// Moves what is still in scratch into the run, or says where it stays.
  void empty_scratch() const;

  /// Whether that many tasks, or the `chosen` among them if any are, have written their files.
  [[nodiscard]] bool has_files_of(int tasks, const std::vector<int>& chosen) const;

  /// Says that this process is at work here, as the constructor has done.
  void enter() const;

  /// Says that this process has written all it will. True for the last one to say so.
  [[nodiscard]] bool leave() const;

  /// Whether any process has yet to leave.
  [[nodiscard]] bool is_in_use() const;

  /// Leaves, and removes the directory where this run has put nothing in it.
  void abandon() const;

 private:
  void take_over(bool force) const;
  [[nodiscard]] bool is_ours() const;
  [[noreturn]] void refuse_earlier_run() const;

  std::string run_id_;
  std::filesystem::path path_;
  std::filesystem::path presence_;
  std::optional<Scratch> scratch_;
  bool created_ = false;
};

}  // namespace tcmpi::launcher

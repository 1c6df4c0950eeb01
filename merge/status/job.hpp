// A job as its files show it: the last state of each rank, without its events.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "records/telling_thread.hpp"
#include "store/journal_tail.hpp"

namespace tcmpi::status {

enum class Life : std::uint8_t {
  running,
  silent,    ///< it may live, but its tcmpi has stopped writing
  killed,    ///< without a word of how
  stopped,   ///< after a signal that asked the job to end
  finished,  ///< in good order
  failed,    ///< by its own doing
};

struct Process : store::Snapshot {
  Life life = Life::running;
  std::optional<Nanos> seen_ago;

  [[nodiscard]] Rank rank() const { return static_cast<Rank>(info.rank); }
  [[nodiscard]] const std::string& text(StringId id) const;

  /// All zero where it has none.
  [[nodiscard]] const record::ProcessState& state() const;

  [[nodiscard]] std::int64_t main_thread() const {
    return info.mpi_thread != 0 ? info.mpi_thread : info.pid;
  }
  [[nodiscard]] bool is_main(const record::ThreadState& thread) const {
    return thread.thread == main_thread();
  }

  /// The one that says most about it, or null.
  [[nodiscard]] const record::ThreadState* telling_thread() const;

  [[nodiscard]] bool is_starting_mpi() const;
  [[nodiscard]] bool is_ending_mpi() const;
};

struct Job {
  Rank size = 0;
  std::vector<Process> processes;  ///< by rank; one that has no usable file is left out
  bool live = false;               ///< whether any rank is running
  bool has_every_file = true;      ///< that was written
  std::vector<std::string> warnings;

  /// Null where there is none.
  [[nodiscard]] const Process* find(Rank rank) const;

  [[nodiscard]] std::vector<int> ranks_without_file() const;

  /// One that was ended along with the whole job is not gone: it counts as it was last seen.
  [[nodiscard]] bool is_gone(const Process& process) const;

  /// Whether it can have no more part in MPI.
  [[nodiscard]] bool has_left_mpi(const Process& process) const;

  /// Whether the others may have gone on since it was last seen.
  [[nodiscard]] bool is_stale(const Process& process) const {
    return live && process.life == Life::silent;
  }
};

/// It reads the end of each journal and a few tables of each rank file, and changes nothing.
/// Throws where no file is usable.
Job read_job(const std::filesystem::path& run);

}  // namespace tcmpi::status

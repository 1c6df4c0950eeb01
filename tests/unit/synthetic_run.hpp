// Builds the recordings of a run that never happened, from the true time of each event.
#pragma once

#include <filesystem>
#include <functional>
#include <map>

#include "analyses/analyse.hpp"
#include "assembly/assemble.hpp"

namespace tcmpi::test {

constexpr Nanos us = microsecond;
constexpr Nanos ms = millisecond;

using Reading = std::function<std::int64_t(Nanos true_time)>;

class SyntheticRank {
 public:
  static constexpr ThreadId main_thread = 100;
  static constexpr std::uint32_t world = 1;

  /// Set these before adding events.
  Reading ticks = [](Nanos time) { return 7'000'000'000 + 3 * time; };
  Reading monotonic = [](Nanos time) { return 5 * second + time; };
  Nanos wall_clock_error = 0;
  Recording recording;

  [[nodiscard]] Ticks at(Nanos time) const { return Ticks{ticks(time)}; }
  StringId string(const std::string& text);

  record::CallId call(const std::string& name, Nanos start, Nanos end,
                      ThreadId thread = main_thread);
  void send(Rank peer, Nanos start, Nanos end, std::int64_t bytes = 8, int tag = 0);
  void receive(Rank peer, Nanos start, Nanos end, std::int64_t bytes = 8, int tag = 0);
  record::OperationId post_receive(Rank peer, int tag, Nanos time);
  void wait(record::OperationId operation, Rank peer, Nanos start, Nanos end,
            std::int64_t bytes = 8, int tag = 0);
  void skip(record::Direction direction, Rank peer, std::uint64_t count);
  void collective(const std::string& name, Nanos start, Nanos end,
                  record::Pattern pattern = record::Pattern::barrier, Rank root = no_rank);
  /// A barrier that is posted at `time`, and then waited for.
  void nonblocking_barrier(Nanos time, Nanos wait_start, Nanos wait_end);
  void range(const std::string& name, Nanos start, Nanos end);

  void use_gpu(const std::string& uuid);
  record::Correlation cuda_call(const std::string& name, Nanos start, Nanos end);
  /// It is launched 10 us before its start, unless a launch is given.
  void kernel(const std::string& name, Nanos start, Nanos end, std::uint32_t stream = 1,
              record::Correlation launch = 0);
  void synchronise(Nanos start, Nanos end, std::uint32_t stream = 1);
  /// Records an event in one stream and has another wait for it, in two calls of 1 us.
  void chain_streams(Nanos time, std::uint32_t from, std::uint32_t to);
  void copy(Nanos start, Nanos end, std::uint32_t stream = 2);

  template <class Record>
  void add(const Record& record) {
    recording.rows<Record>().push_back(record);
  }

 private:
  std::map<std::string, StringId> string_ids_;
  std::uint64_t last_id_ = 0;
  std::uint64_t collectives_ = 0;
};

class SyntheticRun {
 public:
  explicit SyntheticRun(int ranks);

  SyntheticRank& operator[](Rank rank) { return ranks_[rank]; }
  [[nodiscard]] int size() const { return static_cast<int>(ranks_.size()); }

  /// MPI_Init runs from -1 ms to 0 and MPI_Finalize starts at `end`, so T is `end`.
  assembly::Run finish(Nanos end);

  timeline::Timeline timeline(Nanos end) { return assembly::assemble(finish(end)); }
  tables::Report report(Nanos end, const analyses::Selection& selection = {}) {
    return analyses::analyse(timeline(end), selection);
  }

 private:
  std::vector<SyntheticRank> ranks_;
};

class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  std::filesystem::path path;
};

inline std::int64_t integer(const tables::Report& report, const char* table, std::size_t row,
                            const char* key) {
  return report.table(table).get<std::int64_t>(row, key);
}

inline double share(const tables::Report& report, const char* table, std::size_t row,
                    const char* key) {
  return report.table(table).get<double>(row, key);
}

inline std::string text(const tables::Report& report, const char* table, std::size_t row,
                        const char* key) {
  return report.table(table).get<std::string>(row, key);
}

inline tables::Report report_if(const timeline::Timeline& timeline, const std::string& change,
                                const analyses::Selection& selection = {}) {
  return analyses::analyse(timeline, selection, {analyses::parse_what_if(change)});
}

inline Nanos predicted(const timeline::Timeline& timeline, const std::string& change) {
  return integer(report_if(timeline, change), "what_if", 0, "predicted_ns");
}

}  // namespace tcmpi::test

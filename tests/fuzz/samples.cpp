#include "samples.hpp"

#include <algorithm>
#include <fstream>
#include <map>
#include <sstream>

#include "base/error.hpp"
#include "checks/recording_check.hpp"
#include "choices.hpp"
#include "store/rank_file.hpp"
#include "store/run_files.hpp"

namespace tcmpi::fuzz {

namespace fs = std::filesystem;

namespace {

class Scratch {
 public:
  explicit Scratch(const char* use)
      : path_(fs::temp_directory_path() / ("tcmpi-fuzz-" + std::to_string(getpid()) + use)) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { unlink(path_.c_str()); }

  [[nodiscard]] const fs::path& cleared() const {
    unlink(path_.c_str());
    return path_;
  }

 private:
  fs::path path_;
};

}  // namespace

std::vector<fs::path> fixtures_ending_in(const std::string& ending) {
  std::vector<fs::path> paths;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(TCMPI_FIXTURES)) {
    if (entry.path().native().ends_with(ending)) paths.push_back(entry.path());
  }
  std::sort(paths.begin(), paths.end());
  require(!paths.empty(), "a fixture ends in " + ending);
  return paths;
}

std::string bytes_of(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path).rdbuf();
  return bytes.str();
}

fs::path file_of(const std::string& bytes) {
  static const Scratch scratch(".in");
  const fs::path& path = scratch.cleared();
  std::ofstream(path) << bytes;
  return path;
}

fs::path free_path() {
  static const Scratch scratch(".out");
  return scratch.cleared();
}

const std::vector<fs::path>& sample_runs() {
  static const std::vector<fs::path> runs = [] {
    std::vector<fs::path> paths = fixtures_ending_in("/rank-0.h5");
    for (fs::path& path : paths) path = path.parent_path();
    return paths;
  }();
  return runs;
}

const std::vector<Recording>& recordings_of(const fs::path& run) {
  static std::map<fs::path, std::vector<Recording>> known;
  std::vector<Recording>& recordings = known[run];
  if (!recordings.empty()) return recordings;
  for (const fs::path& path : store::list_run_files(run).rank_files) {
    Recording& recording = recordings.emplace_back(store::read_rank_file(path));
    const auto damage = checks::screen(path, recording);
    require(!damage, "a sound file is taken whole: " + damage.value_or(""));
    // Looking call sites up in this machine's libraries would take most of the time.
    for (record::Module& module : recording.rows<record::Module>()) module.path = 0;
  }
  return recordings;
}

const std::vector<Recording>& sample_recordings() {
  static const std::vector<Recording> recordings = [] {
    std::vector<Recording> read;
    for (const char* run : {"format-2/exchange", "format-2/paused", "format-3/gpu-halos-nccl",
                            "format-3/gpu-memory", "format-3/gpu-nccl-summary"}) {
      read.push_back(store::read_rank_file(fs::path(TCMPI_FIXTURES) / run / "rank-0.h5"));
    }
    return read;
  }();
  return recordings;
}

record::Batch start_of(const Recording& recording, std::size_t rows) {
  record::Batch batch;
  for (StringId id = 1; id < recording.strings.size(); ++id) {
    batch.strings.emplace_back(id, recording.strings[id].substr(0, 24));
  }
  record::RowBytes* table = batch.tables.data();
  recording.for_each_table([&](const auto& all) {
    const auto bytes = std::as_bytes(std::span(all).first(std::min(rows, all.size())));
    table->fill_to(std::copy(bytes.begin(), bytes.end(), table->room_for(bytes.size())));
    ++table;
  });
  return batch;
}

bool is_refused(const fs::path& path, const std::function<void()>& read) {
  try {
    read();
    return false;
  } catch (const Error& error) {
    const std::string message = error.what();
    require(message.find(path.native()) != std::string::npos, "the file is named in: " + message);
    return true;
  }
}

bool is_start_of(const Recording& part, const Recording& whole) {
  bool is_start = true;
  part.for_each_table([&]<class Row>(const std::vector<Row>& rows) {
    is_start = is_start && rows.size() <= whole.rows<Row>().size();
    for (std::size_t row = 0; is_start && row < rows.size(); ++row) {
      is_start = rows[row] == whole.rows<Row>()[row];
    }
  });
  return is_start;
}

bool have_same_rows(const Recording& a, const Recording& b) {
  return is_start_of(a, b) && is_start_of(b, a);
}

}  // namespace tcmpi::fuzz

// Writes the rank files of a run that never happened, and prints what its report must say.
#include <CLI/CLI.hpp>
#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>

#include "parallel/tasks.hpp"
#include "store/rank_file.hpp"
#include "store/run_files.hpp"
#include "synthetic_solver.hpp"

namespace {

using namespace tcmpi;

void write_run(const std::filesystem::path& directory, const bench::Job& job) {
  std::filesystem::create_directories(directory);
  std::vector<bench::Truth> ranks(job.ranks);
  const parallel::Threads threads(parallel::usable_cores());
  parallel::for_each(ranks.size(), [&](std::size_t index) {
    const auto rank = static_cast<Rank>(index);
    store::write_rank_file(store::rank_file_path(directory, rank),
                           bench::record_rank(job, rank, ranks[index]));
  });
  nlohmann::json truth{{"ranks", job.ranks},
                       {"events", job.events()},
                       {"messages", job.steps * job.ranks * 2},
                       {"message_bytes", job.steps * job.ranks * 2 * bench::halo_bytes},
                       {"allreduces", job.steps},
                       {"slow_rank", job.slow_rank()},
                       {"elapsed_ns", job.steps * bench::step_length}};
  for (const bench::Truth& rank : ranks) {
    truth["kernel_ns"].push_back(rank.kernel_time);
    truth["mpi_ns"].push_back(rank.mpi_time);
    truth["clock_offset_ns"].push_back(rank.clock_offset);
  }
  std::cout << truth << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Writes the rank files of a GPU solver's run, and prints its true figures as JSON.");
  std::string directory;
  bench::Job job;
  std::int64_t events = 1'000'000;
  app.add_option("RUN", directory)->required();
  app.add_option("--ranks", job.ranks)->check(CLI::Range(3, 1 << 20))->capture_default_str();
  app.add_option("--per-node", job.ranks_per_node)->check(CLI::PositiveNumber);
  app.add_option("--events", events, "At least so many")->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);
  job.steps = (events - 1) / (bench::events_per_step * job.ranks) + 1;
  write_run(directory, job);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "synthetic_run: " << error.what() << '\n';
  return 1;
}

#include "cli/resource_options.hpp"

#include <csignal>
#include <filesystem>

#include "base/error.hpp"
#include "base/leftovers.hpp"
#include "cli/values.hpp"
#include "paging/paging.hpp"
#include "paging/scratch.hpp"

namespace tcmpi::cli {
namespace {

constexpr std::uint64_t usual_memory = 1 << 30;
constexpr std::uint64_t least_memory = 128 << 20;
constexpr unsigned thread_limit = 1024;
// Each takes about this much for itself, and further ones would only wait for the serial stages.
constexpr std::uint64_t memory_per_thread = 32 << 20;

}  // namespace

ResourceOptions::ResourceOptions(CLI::App& app)
    : threads_(app.add_option("--threads", thread_count_, "By default one for each core")
                   ->type_name("N")
                   ->check(CLI::Range(1U, thread_limit).description(""))),
      memory_(app.add_option("--memory", "About the most to hold in memory; by default 1G")
                  ->type_name("SIZE")) {
  app.add_option("--scratch", scratch_, "Where to keep the rest; by default $TMPDIR")
      ->type_name("DIR")
      ->check(CLI::Validator(CLI::ExistingDirectory).description(""));
}

void ResourceOptions::apply(const std::string& run) {
  const std::uint64_t memory = parse_size(*memory_).value_or(usual_memory);
  if (memory < least_memory) throw Error("--memory must be at least 128M", Error::usage);
  most_threads_ = std::min<std::uint64_t>(thread_limit, memory / memory_per_thread);
  if (threads_->empty()) thread_count_ = std::min(parallel::usable_cores(), most_threads_);
  std::error_code ignored;
  std::filesystem::path beside = std::filesystem::absolute(run, ignored);
  if (!std::filesystem::is_directory(beside, ignored)) beside = beside.parent_path();
  const std::vector<std::string> directories =
      scratch_.empty() ? paging::usual_scratch_directories(beside) : std::vector{scratch_};
  scratch_ = directories.empty() ? "/tmp" : directories.front();
  paging::limit_memory(memory, directories);
  remove_leftovers_on_signals();
  std::signal(SIGXFSZ, SIG_IGN);  // so that `ulimit -f` gives an error that names the file
}

}  // namespace tcmpi::cli

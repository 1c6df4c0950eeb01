#include "cli/progress_line.hpp"

#include <fmt/core.h>

#include <condition_variable>
#include <cstdio>

#include "base/posix.hpp"
#include "parallel/tasks.hpp"

namespace tcmpi::cli {
namespace {

using namespace std::chrono_literals;

/// The cursor goes back to the line's start, so that any message takes its place.
void show(const std::string& text) {
  if (tcgetpgrp(STDERR_FILENO) > 0 && tcgetpgrp(STDERR_FILENO) != getpgrp()) return;
  std::fputs((text + "\033[K\r").c_str(), stderr);
}

void paint(const std::stop_token& stop) {
  const auto start = std::chrono::steady_clock::now();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopped;
  bool shown = false;
  while (!stopped.wait_for(lock, stop, 250ms, [&] { return stop.stop_requested(); })) {
    const auto [stage, share] = parallel::progress();
    if (stage == nullptr) continue;
    show(fmt::format("tcmpi: {}{} ({} s)", stage,
                     share ? fmt::format(" {:.0f}%", 100 * *share) : "",
                     (std::chrono::steady_clock::now() - start) / 1s));
    shown = true;
  }
  if (shown) show("");
}

}  // namespace

ProgressLine::ProgressLine() {
  if (isatty(STDERR_FILENO) == 0 || environment("TERM") == "dumb") return;
  try {
    painter_ = std::jthread(paint);
  } catch (const std::system_error&) {
    return;  // the work matters more
  }
}

}  // namespace tcmpi::cli

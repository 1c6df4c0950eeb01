// Stands in for libFuzzer, with any compiler: `FUZZER COUNT [FIRST]` runs COUNT seeded inputs,
// from number FIRST on. Where one fails, its number is printed.
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <random>
#include <vector>

#include "choices.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the sanitizers' names
extern "C" const char* __asan_default_options() {
  return "abort_on_error=1:max_allocation_size_mb=1024";
}
extern "C" const char* __ubsan_default_options() { return "abort_on_error=1:print_stacktrace=1"; }
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace {

constexpr unsigned most_seconds = 120;
constexpr long most_kibibytes = 2L << 20;

std::array<char, 64> last_words{};

void say_which_input(int signal) {
  [[maybe_unused]] const auto ignored =
      write(STDERR_FILENO, last_words.data(), std::strlen(last_words.data()));
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

int main(int argc, char** argv) {
  const long count = argc > 1 ? std::atol(argv[1]) : 0;
  const long first = argc > 2 ? std::atol(argv[2]) : 0;
  if (count <= 0) {
    std::fprintf(stderr, "usage: %s COUNT [FIRST]\n", argv[0]);
    return 2;
  }
  for (const int signal : {SIGABRT, SIGALRM, SIGSEGV, SIGFPE, SIGBUS}) {
    struct sigaction earlier {};  // a sanitizer's says more, and then aborts
    sigaction(signal, nullptr, &earlier);
    if (earlier.sa_handler == SIG_DFL) std::signal(signal, say_which_input);
  }
  for (long number = first; number < first + count; ++number) {
    std::snprintf(last_words.data(), last_words.size(), "Input %ld failed.\n", number);
    std::mt19937 random(number);
    std::vector<std::uint8_t> input(4 + random() % (8U << random() % 5));
    for (std::uint8_t& byte : input) byte = random();
    alarm(most_seconds);
    LLVMFuzzerTestOneInput(input.data(), input.size());
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    tcmpi::fuzz::require(usage.ru_maxrss < most_kibibytes, "memory stays bounded");
  }
  return 0;
}

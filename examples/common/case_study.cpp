#include "case_study.hpp"

#include <algorithm>
#include <cstdio>

#include "gpus.hpp"

namespace examples {
namespace {

void print_help(const char* purpose, const std::vector<Variant>& variants) {
  std::printf("%s\nThe only argument names the variant:\n\n", purpose);
  for (const Variant& variant : variants) std::printf("  %-12s%s\n", variant.name, variant.help);
}

const Variant& find_variant(const Words& words, const std::vector<Variant>& variants) {
  if (words.size() > 1) throw std::invalid_argument("unexpected " + words[1] + "; see --help");
  std::string names;
  for (const Variant& variant : variants) {
    if (!words.empty() && words[0] == variant.name) return variant;
    names += (names.empty() ? "" : ", ") + std::string(variant.name);
  }
  const std::string problem = words.empty() ? "no variant given" : "unknown variant " + words[0];
  throw std::invalid_argument(problem + "; choose one of " + names);
}

}  // namespace

int run_variant(const Words& words, Place place, const char* purpose,
                const std::vector<Variant>& variants) {
  if (std::ranges::any_of(words, [](auto& word) { return word == "--help" || word == "-h"; })) {
    if (place.rank == 0) print_help(purpose, variants);
    return 0;
  }
  const Variant& variant = find_variant(words, variants);
  const int gpu = choose_gpu(/*cpu_only=*/false);
  if (gpu < 0) throw std::invalid_argument("this example needs a GPU for every rank");
  check(cudaSetDevice(gpu));
  const Outcome outcome = variant.run();
  std::printf("variant=%s loop_ns=%lld checksum=%.9g\n", variant.name,
              static_cast<long long>(outcome.loop_time.count()), outcome.checksum);
  return 0;
}

}  // namespace examples

#include "options.hpp"

#include <sstream>
#include <stdexcept>

namespace solver {

const char* const usage =
    "Solves Laplace's equation on a square by Jacobi iteration.\n\n"
    "  --size N        points along a side (default 16384 on GPUs, 2048 on CPUs)\n"
    "  --iterations N  default 300\n"
    "  --uneven        give one rank twice the rows of each other one\n"
    "  --weight W      as --uneven, with W times the rows\n"
    "  --slow-rank R   the rank that gets them (default: the middle one)\n"
    "  --overlap       exchange the halos while the inner rows are computed\n"
    "  --cpu           use the CPU even where there is a GPU\n"
    "  --counts        print the rows, kernels and copies of each rank\n";

Options parse_options(const std::vector<std::string>& words) {
  Options options;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string& name = *word;
    const auto number = [&](auto least) {
      auto value = least;
      std::istringstream text(++word != words.end() ? *word : "");
      if (!(text >> value) || !text.eof() || value < least) {
        throw std::invalid_argument(name + " needs a number of at least " + std::to_string(least));
      }
      return value;
    };
    if (name == "--size") {
      options.size = number(4);
    } else if (name == "--iterations") {
      options.iterations = number(1);
    } else if (name == "--uneven") {
      options.weight = 2;
    } else if (name == "--weight") {
      options.weight = number(0.1);
    } else if (name == "--slow-rank") {
      options.slow_rank = number(0);
    } else if (name == "--overlap") {
      options.overlap = true;
    } else if (name == "--cpu") {
      options.cpu = true;
    } else if (name == "--counts") {
      options.counts = true;
    } else if (name == "--help" || name == "-h") {
      options.help = true;
    } else {
      throw std::invalid_argument("unknown option " + name + "; see --help");
    }
  }
  return options;
}

}  // namespace solver

// A rank file with damaged bytes is refused by name, or reads as it did before.
#include "choices.hpp"
#include "samples.hpp"
#include "store/rank_file.hpp"

namespace tcmpi::fuzz {
namespace {

void run(Choices choose) {
  const std::filesystem::path sample = choose.one_of(sample_runs()) / "rank-0.h5";
  std::string bytes = bytes_of(sample);
  for (auto times = 1 + choose.below(2); times > 0; --times) choose.damage(bytes);
  const std::filesystem::path path = file_of(bytes);
  Recording damaged;
  if (is_refused(path, [&] { damaged = store::read_rank_file(path); })) return;
  const Recording sound = store::read_rank_file(sample);
  require(damaged.info == sound.info && damaged.strings == sound.strings, "the header is the same");
  require(have_same_rows(damaged, sound), "the rows are the same");
}

}  // namespace
}  // namespace tcmpi::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tcmpi::fuzz::run({data, size});
  return 0;
}

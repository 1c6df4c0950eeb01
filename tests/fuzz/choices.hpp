// A fuzzer's input is not a file but a list of choices: which sound file to start from, and how to
// damage it. So any bytes make a test that gets past the signatures, and no corpus is needed.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace tcmpi::fuzz {

class Choices {
 public:
  Choices(const std::uint8_t* data, std::size_t size) : rest_(data, size) {}

  [[nodiscard]] bool remain() const { return !rest_.empty(); }

  /// 0 once the input is used up.
  std::uint64_t below(std::uint64_t end) {
    std::uint64_t value = 0;
    for (std::uint64_t reach = end - 1; reach != 0 && remain(); reach >>= 8) {
      value = value << 8 | rest_.front();
      rest_ = rest_.subspan(1);
    }
    return value % end;
  }

  template <class List>
  auto& one_of(List& list) {
    return list[below(list.size())];
  }

  /// What a field of `size` bytes becomes: one near it, one at an edge, or any.
  std::uint64_t wild(std::uint64_t value, std::size_t size);

  /// One flip, overwriting, cut or repetition.
  void damage(std::string& bytes);

 private:
  std::span<const std::uint8_t> rest_;
};

inline void require(bool holds, const std::string& claim) {
  if (holds) return;
  std::fprintf(stderr, "It does not hold that %s\n", claim.c_str());
  std::abort();
}

}  // namespace tcmpi::fuzz

#pragma once

#include <array>

#include "bodies/library.hpp"
#include "entry/call.hpp"

namespace tcmpi::mpi {

struct TypeFacts {
  std::int64_t size;
  bool predefined;
};

/// For a type that this thread's call has used. Another thread may have freed it meanwhile.
TypeFacts facts_of(MPI_Datatype type);

void remember_before_free(MPI_Datatype type);

template <class Run>
int free_type(Call& call, Run run, const MPI_Datatype* type) {
  if (type != nullptr && concurrent_threads.load(std::memory_order_relaxed)) {
    collector::guarded(call.recorder(), [&] { remember_before_free(*type); });
  }
  return call.returned(run());
}

/// A number of items of one type.
struct Amount {
  std::int64_t count;
  MPI_Datatype type;

  /// A type that goes with no items may be garbage, and is not touched.
  [[nodiscard]] std::int64_t bytes() const { return count > 0 ? count * facts_of(type).size : 0; }
};

/// Remembers the sizes of MPI's own types. Any other handle may name another type tomorrow.
class TypeSizes {
 public:
  [[gnu::always_inline]] std::int64_t bytes_of(Amount amount) {
    const Word handle = as_word(amount.type);
    Entry& entry = entries_[(handle * 0x9e3779b97f4a7c15) >> (64 - bits)];
    if (entry.handle == handle) [[likely]]
      return amount.count * entry.size;
    return ask_mpi(entry, amount);
  }

 private:
  static constexpr int bits = 6;

  struct Entry {
    Word handle = 0;
    std::int64_t size = 0;
  };

  [[gnu::noinline]] static std::int64_t ask_mpi(Entry& entry, Amount amount) {
    if (amount.count <= 0) return 0;
    const TypeFacts facts = facts_of(amount.type);
    if (facts.predefined) entry = {as_word(amount.type), facts.size};
    return amount.count * facts.size;
  }

  std::array<Entry, 1 << bits> entries_;
};

}  // namespace tcmpi::mpi

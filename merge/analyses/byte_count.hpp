#pragma once

#include "records/mpi.hpp"
#include "tables/table.hpp"

namespace tcmpi::analyses {

/// A sum that is unavailable once any of its terms is.
class ByteCount {
 public:
  void operator+=(std::int64_t bytes) {
    sum_ = sum_ < 0 || bytes < 0 ? record::unknown_bytes : sum_ + bytes;
  }

  [[nodiscard]] tables::Value value() const {
    return sum_ >= 0 ? tables::Value(sum_) : tables::Unavailable{};
  }

 private:
  std::int64_t sum_ = 0;
};

}  // namespace tcmpi::analyses

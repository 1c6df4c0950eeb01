// Kernel time by whether the code holds matrix instructions. docs/tensor-cores.md defines it.
#pragma once

#include "analyses/scope.hpp"

namespace tcmpi::analyses {

class TensorTime {
 public:
  void add(record::MmaSet mma, Nanos time);

  /// Whether the code holds any, where that is known and the same for all that was added.
  [[nodiscard]] std::optional<bool> verdict() const;
  [[nodiscard]] std::optional<tables::TextList> precisions() const;

  /// Nothing where unknown code would make it uncertain by more than a hundredth.
  [[nodiscard]] std::optional<double> share() const;
  [[nodiscard]] std::optional<double> unknown_share() const;

 private:
  record::MmaSet precisions_ = 0;
  bool any_without_ = false;
  bool any_unknown_ = false;
  Nanos total_ = 0;
  Nanos with_ = 0;
  Nanos unknown_ = 0;
};

/// Tells NCCL's kernels from those that compute.
inline bool computes(const Scope& scope, StringId kernel_name) {
  return !scope.is_nccl_kernel(kernel_name);
}

/// Of the compute kernels, for each rank. It is empty for a rank that lacks some of them.
std::vector<TensorTime> tensor_time_by_rank(const Scope& scope);

}  // namespace tcmpi::analyses

// Pairs the kernels, calls, copies and ranges of two runs by name.
#pragma once

#include "diff/profile.hpp"

namespace tcmpi::diff {

/// For each rank. What was not measured is empty, and what did not happen is zero.
struct Mean {
  std::optional<double> calls;
  std::optional<Nanos> time;
  std::optional<Nanos> kernel_time;
  std::optional<bool> occurs;
};

struct Change {
  Kind kind;
  std::string name;
  std::string domain;
  Mean before;
  Mean after;

  [[nodiscard]] std::optional<Nanos> growth() const;
  /// As a share of the time before.
  [[nodiscard]] std::optional<double> relative_growth() const;
  /// `new`, `gone` or `both`.
  [[nodiscard]] std::optional<std::string> state() const;
  /// Such as "kernel relax(double*)", with a long name cut.
  [[nodiscard]] std::string label() const;
};

struct Changes {
  /// The largest first, and last those whose change is not known.
  std::vector<Change> listed;
  /// The numbered ranges that the list has folded, one by one, so that a limit can name them.
  std::vector<Change> folded_away;
};

Changes find_changes(const Runs& runs);

/// "from 1.00 s to 1.20 s (+20.0%)".
std::string describe_growth(Nanos before, Nanos after);

}  // namespace tcmpi::diff

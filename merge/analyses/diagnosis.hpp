// The dependency graph, and what several tables and findings take from it.
#pragma once

#include <memory>

#include "analyses/what_if.hpp"
#include "graph/critical_path.hpp"
#include "graph/imbalance.hpp"
#include "graph/replay.hpp"
#include "graph/slowness.hpp"
#include "graph/waits.hpp"

namespace tcmpi::analyses {

struct Diagnosis {
  struct Balance {
    graph::Imbalance imbalance;
    graph::Slowness slowness;
  };

  explicit Diagnosis(graph::Graph built);

  /// Whether much of the rank's time is in calls whose partners are not known.
  [[nodiscard]] bool hides_waits(Rank rank) const;

  /// By how much T would shrink. Nothing where there is `doubt`.
  [[nodiscard]] std::optional<Nanos> gain(graph::Scenario scenario) const;

  [[nodiscard]] const std::optional<Balance>& balance(graph::Basis basis) const {
    return basis == graph::Basis::host ? host_balance : gpu_balance;
  }

  graph::Graph graph;
  graph::Loads loads;
  graph::CriticalPath path;
  /// Why the critical path cannot be trusted, and so no replay.
  std::optional<std::string> doubt;
  /// Whether a rank may wait where the replay sees no cause, which hides a part of any gain.
  bool is_pinned = false;
  graph::Waits waits;
  std::optional<Balance> host_balance;
  std::optional<Balance> gpu_balance;
  std::optional<Nanos> balanced_gain;
  std::optional<Nanos> network_gain;

 private:
  void weigh_and_replay();
};

/// Null where there is no graph.
std::unique_ptr<Diagnosis> diagnose(const Scope& scope, const std::vector<WhatIf>& what_ifs);

std::string why_no_diagnosis(const Scope& scope);

/// The table, marked as not measured for that reason.
tables::Table undiagnosed(const Scope& scope, tables::Table table);

}  // namespace tcmpi::analyses

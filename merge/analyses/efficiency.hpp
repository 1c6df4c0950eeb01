#pragma once

#include "analyses/gpu_time.hpp"
#include "analyses/host_time.hpp"

namespace tcmpi::analyses {

/// One of the units that load is balanced over.
struct Load {
  Rank rank;
  Nanos busy;  ///< U on a host, K on a GPU
};

/// One tree of POP efficiencies.
struct Efficiency {
  std::vector<Load> loads;  ///< the largest first, and that one is not 0
  double mean = 0;
  double load_balance = 0;
  double communication = 0;
  std::optional<double> orchestration;
  double parallel = 0;
};

/// Each is absent where there is no work to speak of.
struct Efficiencies {
  std::optional<Efficiency> host;
  std::optional<Efficiency> gpu;     ///< each rank's share of a GPU is a unit
  std::optional<Efficiency> device;  ///< each GPU is a unit, whichever ranks use it
  bool share_gpus = false;

  [[nodiscard]] const std::optional<Efficiency>& leading() const { return gpu ? gpu : host; }
};

std::size_t ranks_in(const Efficiency& tree);

Efficiencies measure_efficiencies(const Scope& scope, const std::vector<HostTime>& hosts,
                                  const std::vector<Lane>& lanes);

}  // namespace tcmpi::analyses

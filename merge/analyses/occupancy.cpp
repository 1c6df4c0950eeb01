#include "analyses/occupancy.hpp"

#include <algorithm>
#include <array>

namespace tcmpi::analyses {
namespace {

struct Multiprocessor {
  std::uint32_t compute_capability;
  std::uint64_t warps;
  std::uint64_t blocks;
  std::uint64_t shared_kibibytes;
};

// The technical specifications in the CUDA programming guide.
constexpr std::array<Multiprocessor, 12> multiprocessors{{
    {70, 64, 32, 96},
    {75, 32, 16, 64},
    {80, 64, 32, 164},
    {86, 48, 16, 100},
    {87, 48, 16, 164},
    {89, 48, 24, 100},
    {90, 64, 32, 228},
    {100, 64, 32, 228},
    {103, 64, 32, 228},
    {110, 48, 24, 228},
    {120, 48, 24, 100},
    {121, 48, 24, 100},
}};

constexpr std::uint64_t warp_size = 32;
constexpr std::uint64_t unlimited = UINT64_MAX;

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t step) {
  return (value + step - 1) / step * step;
}

/// A warp has all its registers in one quarter of the multiprocessor.
std::uint64_t blocks_by_registers(const timeline::Kernel& launch, std::uint64_t warps) {
  constexpr std::uint64_t quarter = 16384;
  const std::uint64_t per_warp = round_up(launch.registers * warp_size, 256);
  return per_warp > 0 ? quarter / per_warp * 4 / warps : unlimited;
}

std::uint64_t blocks_by_shared_memory(const timeline::Kernel& launch, const Multiprocessor& sm) {
  const std::uint64_t asked = std::uint64_t{launch.static_shared} + launch.dynamic_shared;
  // From Ampere on, the driver takes a kibibyte of each block's.
  const std::uint64_t taken =
      sm.compute_capability >= 80 ? round_up(asked + 1024, 128) : round_up(asked, 256);
  return taken > 0 ? sm.shared_kibibytes * 1024 / taken : unlimited;
}

double waves_of(const timeline::Kernel& launch, std::uint64_t blocks,
                const timeline::Device& device) {
  const double grid = static_cast<double>(launch.grid_x) * launch.grid_y * launch.grid_z;
  return grid / static_cast<double>(blocks * device.multiprocessors);
}

}  // namespace

std::optional<Occupancy> theoretical_occupancy(const timeline::Kernel& launch,
                                               const timeline::Device& device) {
  const auto* sm = std::find_if(
      multiprocessors.begin(), multiprocessors.end(),
      [&](const auto& one) { return one.compute_capability == device.compute_capability; });
  const std::uint64_t threads = std::uint64_t{launch.block_x} * launch.block_y * launch.block_z;
  if (sm == multiprocessors.end() || threads == 0 || device.multiprocessors == 0) return {};
  const std::uint64_t warps = round_up(threads, warp_size) / warp_size;

  using Bound = std::pair<std::uint64_t, std::string_view>;
  const auto [blocks, limit] =
      std::min({Bound{sm->warps / warps, "warps"}, Bound{sm->blocks, "blocks"},
                Bound{blocks_by_registers(launch, warps), "registers"},
                Bound{blocks_by_shared_memory(launch, *sm), "shared_memory"}},
               [](const Bound& a, const Bound& b) { return a.first < b.first; });
  if (blocks == 0) return {};
  return Occupancy{.blocks = blocks,
                   .share = static_cast<double>(blocks * warps) / static_cast<double>(sm->warps),
                   .waves = waves_of(launch, blocks, device),
                   .limit = limit};
}

std::optional<Occupancy> OccupancyCache::of(const timeline::Kernel& launch) {
  if (launch.device == timeline::no_row) return std::nullopt;
  const timeline::Device& device = timeline_.rows<timeline::Device>()[launch.device];
  const std::uint64_t threads = std::uint64_t{launch.block_x} * launch.block_y * launch.block_z;
  std::optional<Occupancy>& known = known_[{
      threads << 16 | launch.registers, std::uint64_t{launch.static_shared} + launch.dynamic_shared,
      std::uint64_t{device.compute_capability} << 32 | device.multiprocessors}];
  if (!known) known = theoretical_occupancy(launch, device);
  if (known) known->waves = waves_of(launch, known->blocks, device);
  return known;
}

void MeanOccupancy::add(const std::optional<Occupancy>& launch, Nanos time) {
  all_known_ &= launch.has_value();
  if (!launch) return;
  limit_ = weight_ == 0 || limit_ == launch->limit ? launch->limit : "";
  // As a running mean, so that launches which agree give exactly their value.
  const auto weight = static_cast<double>(std::max<Nanos>(time, 1));
  weight_ += weight;
  share_ += (launch->share - share_) * (weight / weight_);
  waves_ += (launch->waves - waves_) * (weight / weight_);
}

std::optional<std::string> MeanOccupancy::limit() const {
  if (!all_known_ || limit_.empty()) return std::nullopt;
  return std::string(limit_);
}

std::optional<double> MeanOccupancy::mean(double value) const {
  return all_known_ && weight_ > 0 ? std::optional(value) : std::nullopt;
}

}  // namespace tcmpi::analyses

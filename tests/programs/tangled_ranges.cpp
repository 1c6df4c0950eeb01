// Ranges that no single track of a viewer can hold.
#include <nvtx3/nvToolsExt.h>

#include <array>

int main() {
  constexpr int depth = 256;  // the most that tcmpi records
  for (int level = 0; level < depth; ++level) nvtxRangePushA("deep");
  for (int level = 0; level < depth; ++level) nvtxRangePop();

  std::array<nvtxRangeId_t, 5> staggered{};
  for (nvtxRangeId_t& id : staggered) id = nvtxRangeStartA("staggered");
  for (const nvtxRangeId_t id : staggered) nvtxRangeEnd(id);
}

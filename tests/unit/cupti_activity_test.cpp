// The records that one GPU does not produce. tests/system/test_gpu.py has those that it does.
#include <gtest/gtest.h>

#include "collectors/cupti/activity.hpp"

namespace tcmpi::cupti {
namespace {

struct LastName : Names {
  StringId text(std::string_view text) override {
    last = text;
    return 1;
  }
  StringId function(record::CudaApi /*api*/, std::uint32_t /*id*/) override { return 2; }
  std::string last;
};

template <class Activity>
Translated translated(const Activity& activity, LastName&& names = {}) {
  return translate(reinterpret_cast<const CUpti_Activity&>(activity), names);
}

TEST(CuptiActivity, APeerCopyKeepsBothDevices) {
  CUpti_ActivityMemcpyPtoP4 activity{};
  activity.kind = CUPTI_ACTIVITY_KIND_MEMCPY2;
  activity.copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP;
  activity.start = 10;
  activity.end = 25;
  activity.bytes = 5ULL << 32;
  activity.srcDeviceId = 1;
  activity.dstDeviceId = 3;
  const auto copy = std::get<record::Copy>(translated(activity));
  EXPECT_EQ(copy.kind, record::CopyKind::peer_to_peer);
  EXPECT_EQ(copy.duration, Ticks{15});
  EXPECT_EQ(copy.bytes, 5ULL << 32);
  EXPECT_EQ(copy.from_device, 1);
  EXPECT_EQ(copy.to_device, 3);
}

TEST(CuptiActivity, AKernelWithoutTimesIsALossNotAnEvent) {
  CUpti_ActivityKernel9 activity{};
  activity.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  EXPECT_TRUE(std::holds_alternative<Untimed>(translated(activity)));
  activity.start = 10;
  EXPECT_TRUE(std::holds_alternative<Untimed>(translated(activity)));
}

TEST(CuptiActivity, AMigInstanceIsADeviceOfItsOwnAndAHiddenGpuIsNone) {
  CUpti_ActivityDevice4 activity{};
  activity.kind = CUPTI_ACTIVITY_KIND_DEVICE;
  EXPECT_TRUE(std::holds_alternative<Ignored>(translated(activity)));
  activity.isCudaVisible = activity.isMigEnabled = 1;
  activity.migUuid.bytes[15] = '\xab';
  LastName names;
  translate(reinterpret_cast<const CUpti_Activity&>(activity), names);
  EXPECT_EQ(names.last, "MIG-00000000-0000-0000-0000-0000000000ab");
}

TEST(CuptiActivity, FunctionsLoseTheirVersionsOnly) {
  EXPECT_EQ(without_version("cudaGetDeviceProperties_v2_v12000"), "cudaGetDeviceProperties");
  EXPECT_EQ(without_version("cudaMemcpy_ptds_v7000"), "cudaMemcpy_ptds");
  EXPECT_EQ(without_version("cuInit"), "cuInit");
}

}  // namespace
}  // namespace tcmpi::cupti

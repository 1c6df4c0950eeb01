// A pretended NCCL with its NVTX ranges. Each corner has three allreduces that run, on two members.
//   nccl_corners simulated|refused|large-group|replays|skip POSITION
#include <nvtx3/nvToolsExt.h>

#include <array>
#include <bit>
#include <chrono>
#include <string>
#include <thread>

#include "pretend_nccl.hpp"

namespace {

using tcmpi::nccl::PretendedCommunicator;

struct Payload {
  std::uint64_t schema;
  std::size_t size;
  const void* data;
};

template <class Work>
void in_range(const char* name, Work work, const Payload* payload = nullptr) {
  static auto* const domain = nvtxDomainCreateA("NCCL");
  nvtxEventAttributes_t attributes{};
  attributes.version = NVTX_VERSION;
  attributes.size = sizeof attributes;
  attributes.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  attributes.message.registered = nvtxDomainRegisterStringA(domain, name);
  if (payload != nullptr) {
    attributes.payloadType = static_cast<std::int32_t>(0xDFBD0009);
    attributes.reserved0 = 1;
    attributes.payload.ullValue = std::bit_cast<std::uint64_t>(payload);
  }
  nvtxDomainRangePushEx(domain, &attributes);
  work();
  nvtxDomainRangePop(domain);
}

template <class Work>
void in_all_reduce(Work work) {
  const std::array<std::uint64_t, 3> arguments{PretendedCommunicator::id,
                                               4 * PretendedCommunicator::floats, 0};
  const Payload payload{(1U << 24) + 5, sizeof arguments, arguments.data()};
  in_range("ncclAllReduce", work, &payload);
}

void group(PretendedCommunicator& communicator, int calls, const char* ending) {
  in_range("ncclGroupStart", [] {});
  for (int call = 0; call < calls; ++call) in_all_reduce([&] { communicator.call_all_reduce(); });
  in_range(ending, [] {});
}

void replay_later(PretendedCommunicator& communicator) {
  in_all_reduce([&] {
    communicator.call_all_reduce(true);
    communicator.launch();
  });
  std::this_thread::sleep_for(std::chrono::seconds(2));
  for (int replay = 0; replay < 1000; ++replay) {
    in_range("hostStreamPlanCallback", [&] { communicator.plan(); });
  }
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::string corner = argv[1];
  const int position = std::atoi(argv[2]);
  PretendedCommunicator communicator(2, position);
  if (corner == "simulated") group(communicator, 2, "ncclGroupSimulateEnd");
  if (corner == "refused" && position == 0) in_all_reduce([] {});
  for (int round = 0; round < 3; ++round) in_all_reduce([&] { communicator.all_reduce(); });
  if (corner == "large-group") group(communicator, 100, "ncclGroupEnd");
  if (corner == "replays") replay_later(communicator);
  if (corner == "skip" && position == 0) {
    in_all_reduce([&] { communicator.all_reduce(); });
    std::this_thread::sleep_for(std::chrono::minutes(10));
  }
}

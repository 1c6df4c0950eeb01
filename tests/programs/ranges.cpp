// NVTX in a program without CUDA or MPI. Each argument becomes a range as well.
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <thread>

int main(int argc, char** argv) {
  bool depths_right = nvtxRangePushA("outer") == 0;
  closefrom(3);
  for (int repeat = 0; repeat < 3; ++repeat) {
    depths_right &= nvtxRangePushA("sleep") == 1;
    usleep(20'000);
    depths_right &= nvtxRangePop() == 1;
  }

  nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
  nvtxEventAttributes_t attributes{};
  attributes.version = NVTX_VERSION;
  attributes.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  attributes.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  attributes.message.registered = nvtxDomainRegisterStringA(domain, "registered");
  depths_right &= nvtxDomainRangePushEx(domain, &attributes) == 0;
  nvtxRangePop();  // "outer", since each domain has its own stack
  usleep(1'000);
  nvtxDomainRangePop(domain);

  const nvtxRangeId_t handed_over = nvtxRangeStartW(L"wide \u00e9\u20ac\U0001f600");
  std::thread([&] { nvtxRangeEnd(handed_over); }).join();
  nvtxMarkA("mark");
  for (int index = 1; index < argc; ++index) {
    nvtxRangePushA(argv[index]);
    nvtxRangePop();
  }
  nvtxRangePushA("never closed");
  return depths_right ? 0 : 1;
}

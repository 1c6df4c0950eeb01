#include "paging/paging.hpp"

#include <fcntl.h>

#include <chrono>
#include <cstdio>
#include <system_error>
#include <thread>

#include "base/posix.hpp"
#include "paging/heap.hpp"

namespace tcmpi::paging {
namespace {

using namespace std::chrono_literals;

// Shares of the limit. What they leave is for pages that come in between two looks.
constexpr double plain_share = 0.3;
constexpr double anonymous_share = 0.45;  // with what malloc holds
constexpr double resident_share = 0.6;
constexpr double least_window_share = 0.15;
constexpr double least_gain_share = 0.1;
constexpr unsigned leaps_per_look = 8;

class Pager {
 public:
  Pager(std::size_t limit, std::vector<std::string> directories)
      : heap(static_cast<std::size_t>(plain_share * static_cast<double>(limit)),
             Scratch(std::move(directories))),
        limit_in_pages_(static_cast<double>(limit) / getpagesize()) {}

  void look() {
    const std::lock_guard lock(looking_);  // a second thread would see no gain
    const Use before = measure();
    malloc_is_full.store(before.resident - before.of_files > anonymous_share,
                         std::memory_order_relaxed);
    if (before.resident <= resident_share || before.of_files <= least_window_share) return;
    // Tables are passed through once, whereas small blocks are visited again and again.
    heap.let_go_of_tables();
    if (before.resident - measure().resident < least_gain_share) heap.let_go_of_small_blocks();
  }

  Heap heap;
  std::atomic<bool> malloc_is_full = false;

 private:
  struct Use {
    double resident = 0;
    double of_files = 0;
  };

  [[nodiscard]] Use measure() const {
    std::array<char, 128> text{};
    if (pread(statm_.get(), text.data(), text.size() - 1, 0) <= 0) return {};
    char* rest = nullptr;
    std::strtod(text.data(), &rest);
    return {std::strtod(rest, &rest) / limit_in_pages_, std::strtod(rest, &rest) / limit_in_pages_};
  }

  std::mutex looking_;
  double limit_in_pages_;
  UniqueFd statm_{open("/proc/self/statm", O_RDONLY | O_CLOEXEC)};
};

/// Never freed, since blocks are released up to the process's very end.
std::atomic<Pager*> the_pager = nullptr;

/// The heap's own bookkeeping comes from malloc.
thread_local bool is_within_heap = false;

struct WithinHeap {
  WithinHeap() { is_within_heap = true; }
  WithinHeap(const WithinHeap&) = delete;
  WithinHeap& operator=(const WithinHeap&) = delete;
  ~WithinHeap() { is_within_heap = false; }
};

}  // namespace

void limit_memory(std::size_t bytes, std::vector<std::string> scratch_directories) {
  auto* pager = new Pager(bytes, std::move(scratch_directories));
  the_pager = pager;
  try {
    std::thread([pager] {
      for (;; std::this_thread::sleep_for(pager->heap.uses_files() ? 1ms : 5ms)) pager->look();
    }).detach();
  } catch (const std::system_error&) {
    return;  // the kernel still takes pages back when it needs them
  }
}

void keep_within_limit() {
  thread_local unsigned leaps = 0;
  Pager* pager = the_pager.load(std::memory_order_acquire);
  if (pager != nullptr && pager->heap.uses_files() && ++leaps % leaps_per_look == 0) pager->look();
}

void* allocate(std::size_t size) {
  Pager* pager = the_pager.load(std::memory_order_acquire);
  if (pager == nullptr || is_within_heap) return nullptr;
  if (size < Heap::smallest_block && !pager->malloc_is_full.load(std::memory_order_relaxed)) {
    return nullptr;
  }
  const WithinHeap within;
  return pager->heap.allocate(size);
}

bool release(void* block) {
  Pager* pager = the_pager.load(std::memory_order_acquire);
  if (pager == nullptr || !pager->heap.owns(block)) return false;
  const WithinHeap within;
  pager->heap.release(block);
  return true;
}

}  // namespace tcmpi::paging

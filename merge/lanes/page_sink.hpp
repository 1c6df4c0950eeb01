#pragma once

#include <functional>
#include <string>

#include "lanes/page_format.hpp"

namespace tcmpi::lanes {

/// Takes a run of whole pages, the first of which has this address. Threads call it at once.
using KeepPages = std::function<void(std::uint64_t address, std::string_view pages)>;

/// Gives the pages of one task their addresses, which so depend on no other task.
class PageSink {
 public:
  PageSink(const KeepPages& keep, std::size_t task) : keep_(keep), address_(task << task_bits) {}

  /// Sets the address and the size of `ref`.
  PageRef add(std::string& page, PageRef ref) {
    seal(page);
    ref.address = address_ + waiting_.size();
    ref.size = page.size();
    waiting_ += page;
    if (waiting_.size() >= batch_bytes) flush();
    return ref;
  }

  void flush() {
    if (!waiting_.empty()) keep_(address_, waiting_);
    address_ += waiting_.size();
    waiting_.clear();
  }

 private:
  static constexpr unsigned task_bits = 40;
  static constexpr std::size_t batch_bytes = 4 << 20;

  const KeepPages& keep_;
  std::uint64_t address_;
  std::string waiting_;
};

}  // namespace tcmpi::lanes

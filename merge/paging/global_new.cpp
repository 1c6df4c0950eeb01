// Sends the executable's allocations through the pager. The standard library's array and nothrow
// forms call these. Sanitizers need their own, so there the memory is not limited.
#include <cstdlib>
#include <new>

#include "paging/paging.hpp"

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

void* operator new(std::size_t size) {
  void* block = tcmpi::paging::allocate(size);
  if (block == nullptr) block = std::malloc(size > 0 ? size : 1);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void operator delete(void* block) noexcept {
  if (!tcmpi::paging::release(block)) std::free(block);
}

void operator delete(void* block, std::size_t /*size*/) noexcept { operator delete(block); }

#endif

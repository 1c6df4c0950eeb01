// Bounds the memory of the whole merge in one place, below its containers: what operator new hands
// out beyond a limit lies in scratch files. The stages go through their tables in order, so that
// only a window of each needs to be in memory.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace tcmpi::paging {

/// Holds for the rest of the process's life. It may be called once.
void limit_memory(std::size_t bytes, std::vector<std::string> scratch_directories);

/// A thread sees to this every millisecond. Code that leaps through a table is quicker than that
/// to bring all of it in, and calls this between leaps.
void keep_within_limit();

/// For operator new: null where the block is to come from malloc.
void* allocate(std::size_t size);

/// For operator delete: false where the block came from malloc.
bool release(void* block);

}  // namespace tcmpi::paging

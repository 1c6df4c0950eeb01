#include "exports/otf2/archive.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "exports/interruption.hpp"

namespace tcmpi::exports::otf2 {
namespace {

OTF2_ErrorCode note_error(void* first, const char* /*file*/, std::uint64_t /*line*/,
                          const char* /*function*/, OTF2_ErrorCode code, const char* /*format*/,
                          va_list /*arguments*/) {
  auto& first_error = *static_cast<OTF2_ErrorCode*>(first);
  if (first_error == OTF2_SUCCESS && code > OTF2_SUCCESS) first_error = code;
  return code;
}

OTF2_FlushType always_flush(void* /*user*/, OTF2_FileType /*type*/, OTF2_LocationRef /*location*/,
                            void* /*caller*/, bool /*final*/) {
  return OTF2_FLUSH;
}

/// A writer gets one chunk, where OTF2 would give it 128 MiB. Refusing more makes it flush.
void* allocate_chunk(void* /*user*/, OTF2_FileType /*type*/, OTF2_LocationRef /*location*/,
                     void** chunk, std::uint64_t size) {
  return *chunk == nullptr ? *chunk = std::malloc(size) : nullptr;
}

void free_chunk(void* /*user*/, OTF2_FileType /*type*/, OTF2_LocationRef /*location*/, void** chunk,
                bool /*final*/) {
  std::free(*chunk);
  *chunk = nullptr;
}

// Without a second callback, flushes leave no record in the trace.
constexpr OTF2_FlushCallbacks flush_callbacks{always_flush, nullptr};
constexpr OTF2_MemoryCallbacks memory_callbacks{allocate_chunk, free_chunk};

/// It must hold a group of all ranks. Readers take one for each location, so small is better.
std::uint64_t definition_chunk_size(std::size_t ranks) {
  return std::clamp<std::uint64_t>(std::bit_ceil(10 * ranks + 1024), OTF2_CHUNK_SIZE_MIN,
                                   OTF2_CHUNK_SIZE_MAX);
}

}  // namespace

Archive::Archive(const std::filesystem::path& directory, const Destination& destination,
                 std::size_t ranks)
    : destination_(destination) {
  OTF2_Error_RegisterCallback(note_error, &first_error_);
  archive_ = checked(OTF2_Archive_Open(directory.c_str(), archive_name, OTF2_FILEMODE_WRITE,
                                       OTF2_CHUNK_SIZE_MIN, definition_chunk_size(ranks),
                                       OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE));
  check(OTF2_Archive_SetFlushCallbacks(archive_, &flush_callbacks, nullptr));
  check(OTF2_Archive_SetMemoryCallbacks(archive_, &memory_callbacks, nullptr));
  check(OTF2_Archive_SetSerialCollectiveCallbacks(archive_));
  check(OTF2_Archive_SetCreator(archive_, signature));
}

Archive::~Archive() { OTF2_Error_RegisterCallback(nullptr, nullptr); }

void Archive::check(OTF2_ErrorCode code) const {
  stop_if_interrupted();
  if (first_error_ != OTF2_SUCCESS) code = first_error_;
  if (code != OTF2_SUCCESS) throw destination_.write_error(OTF2_Error_GetDescription(code));
}

void Archive::close() { check(OTF2_Archive_Close(archive_)); }

}  // namespace tcmpi::exports::otf2

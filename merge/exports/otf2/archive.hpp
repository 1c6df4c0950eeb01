#pragma once

#include <otf2/otf2.h>

#include <vector>

#include "exports/destination.hpp"

namespace tcmpi::exports::otf2 {

/// An OTF2 archive that is being written, whose errors are thrown and not printed. After one it is
/// abandoned, since OTF2 cannot close what it has failed to write.
class Archive {
 public:
  Archive(const std::filesystem::path& directory, const Destination& destination,
          std::size_t ranks);
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  ~Archive();

  [[nodiscard]] OTF2_Archive* get() const { return archive_; }

  /// Also throws for an error that OTF2 has met and not passed on.
  void check(OTF2_ErrorCode code) const;

  template <class Handle>
  Handle* checked(Handle* handle) const {
    check(handle != nullptr ? OTF2_SUCCESS : OTF2_ERROR_MEM_ALLOC_FAILED);
    return handle;
  }

  void close();

 private:
  const Destination& destination_;
  OTF2_ErrorCode first_error_ = OTF2_SUCCESS;
  OTF2_Archive* archive_ = nullptr;
};

}  // namespace tcmpi::exports::otf2

#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "collectors/core/recorder.hpp"

namespace tcmpi::nccl {

/// Who tells of a communicator's calls.
enum class Witness : std::uint8_t { annotations, plugin_v4, plugin_v5 };

/// This process's place in one communicator. It numbers the calls, during pauses too, so that each
/// has the same number on all members. It lives as long as the process.
class Member {
 public:
  Member(const record::NcclMember& row, Witness witness, ring::NcclSlot& shown)
      : row_(row), witness_(witness), shown_(shown) {}

  [[nodiscard]] const record::NcclMember& row() const { return row_; }
  [[nodiscard]] Witness witness() const { return witness_; }

  /// Numbers a collective, and shows the parent that this member has come to it.
  std::uint64_t next_collective(const ring::NcclSlot::Collective& collective);
  std::uint64_t next_transfer(record::NcclFunction function, int peer);

  /// Shows the parent this place. A later member may take the slot.
  void show(const record::NcclMember& row);

 private:
  record::NcclMember row_;
  Witness witness_;
  ring::NcclSlot& shown_;
  std::atomic<std::uint64_t> collectives_{0};
  std::mutex mutex_;  ///< CUDA's callback thread may tell of a transfer too
  std::map<std::pair<record::NcclFunction, int>, std::uint64_t> transfers_;
};

/// Records the place, and that NCCL is recorded. `row.index` is filled in.
Member& add_member(collector::ThreadRecorder& recorder, record::NcclMember row, Witness witness);

/// The latest place in the communicator with this id, which is added where the plugin gave none.
Member& find_member(collector::ThreadRecorder& recorder, std::uint64_t id);

/// For when only NCCL's annotations tell of a communicator.
void learn_place(collector::ThreadRecorder& recorder, std::uint64_t id, int size, int position);

}  // namespace tcmpi::nccl

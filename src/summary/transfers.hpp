#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "summary/names.hpp"
#include "summary/recorded_clock.hpp"

namespace tcmpi::summary {

/// The totals of messages, collectives, one-sided calls and file accesses. Beyond those it holds
/// only the operations that are open.
class Transfers {
 public:
  void add(const record::Batch& batch, const RecordedClock& clock, Names& names);
  void write(record::Batch& batch) const;

 private:
  struct Key {
    record::TransferKind kind;
    Rank peer = no_rank;
    StringId name = 0;
    std::int32_t size = 0;

    auto operator<=>(const Key&) const = default;  // NOLINT(modernize-use-nullptr): it has none
  };

  /// An operation's records may come from two threads, and so in any order.
  struct Operation {
    std::optional<Key> key;  ///< none while it has not been posted, or where it does not count
    bool posted = false;
    std::optional<record::MpiCompletion> completion;
    std::optional<Ticks> start;
    std::optional<Ticks> end;
    record::CallId call = 0;
    int calls_awaited = 0;
  };

  record::TransferTotal& total(const Key& key);
  void add_post(const record::MpiPost& post);
  void add_collective(const record::MpiCollective& part, Names& names);
  void add_file_access(const record::MpiFileAccess& access, Names& names);
  void add_one_sided(const record::MpiOneSided& access);
  void add_completion(const record::MpiCompletion& completion);
  void add_call(const record::MpiCall& call);
  void time_operation(const Key& key, record::OperationId id, record::CallId call, bool completed);
  void close_if_whole(record::OperationId id);

  std::map<Key, record::TransferTotal> totals_;
  std::unordered_map<record::OperationId, Operation> open_;
  std::unordered_multimap<record::CallId, record::OperationId> open_by_call_;
  std::unordered_multimap<record::CallId, Key> finished_by_call_;
};

}  // namespace tcmpi::summary

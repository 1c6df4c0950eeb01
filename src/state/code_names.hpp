#pragma once

#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "records/batch.hpp"

namespace tcmpi::state {

/// The names of a process's MPI functions and modules. Its other strings have no bound.
class CodeNames {
 public:
  struct Module {
    record::Module row;
    std::string path;
    std::string build_id;
  };

  void add(const record::Batch& batch);

  /// Empty where it is not known.
  [[nodiscard]] std::string_view function(StringId id) const;

  /// The latest that was mapped there, or null.
  [[nodiscard]] const Module* module_at(std::uint64_t site) const;

 private:
  [[nodiscard]] std::string recent_text(const record::Batch& batch, StringId id) const;

  std::unordered_map<StringId, std::string> functions_;
  std::vector<Module> modules_;
  /// The end of the last batches, as a module's row may follow its strings in the next.
  std::deque<std::pair<StringId, std::string>> recent_;
};

}  // namespace tcmpi::state

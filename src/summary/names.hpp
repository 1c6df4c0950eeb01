#pragma once

#include <map>
#include <unordered_map>

#include "records/batch.hpp"
#include "records/strings.hpp"

namespace tcmpi::summary {

/// The strings of a summary: those of the process that its totals use, under ids of their own.
class Names {
 public:
  void define(StringId original, const std::string& text);

  /// For a name of which there are only so many, such as a function's.
  StringId keep(StringId original);

  /// For a name that the program makes up. Past a limit, all new ones share one id.
  StringId keep_if_room(StringId original);

  [[nodiscard]] const std::string& text(StringId kept) const { return text_of(kept_, kept); }

  void write(record::Batch& batch) const;

 private:
  StringId add(const std::string& text);

  std::map<StringId, std::string> recent_;
  std::size_t recent_memory_ = 0;
  Strings kept_{""};
  std::size_t kept_memory_ = 0;
  std::unordered_map<std::string, StringId> by_text_;
  std::unordered_map<StringId, StringId> by_original_{{0, 0}};
};

}  // namespace tcmpi::summary

#include "summary/names.hpp"

namespace tcmpi::summary {
namespace {

// A little more than a process remembers, so that no id which it still uses is forgotten.
constexpr std::size_t recent_memory_limit = (4UL << 20) + (256UL << 10);
constexpr std::size_t memory_per_string = 96;
constexpr std::size_t kept_memory_limit = 1UL << 20;

}  // namespace

void Names::define(StringId original, const std::string& text) {
  // Another thread may have used it in a block that was drained first.
  if (const auto early = by_original_.find(original); early != by_original_.end()) {
    if (early->second != 0) kept_[early->second] = text;
  }
  recent_[original] = text;
  recent_memory_ += text.size() + memory_per_string;
  while (recent_memory_ > recent_memory_limit && !recent_.empty()) {
    recent_memory_ -= recent_.begin()->second.size() + memory_per_string;
    recent_.erase(recent_.begin());
  }
}

StringId Names::add(const std::string& text) {
  if (const auto known = by_text_.find(text); known != by_text_.end()) return known->second;
  const auto id = static_cast<StringId>(kept_.size());
  kept_.push_back(text);
  if (!text.empty()) by_text_[text] = id;
  kept_memory_ += text.size();
  return id;
}

StringId Names::keep(StringId original) {
  const auto [entry, is_new] = by_original_.try_emplace(original);
  if (is_new) {
    const auto defined = recent_.find(original);
    entry->second = add(defined != recent_.end() ? defined->second : "");
    kept_memory_ += memory_per_string;
  }
  return entry->second;
}

StringId Names::keep_if_room(StringId original) {
  if (kept_memory_ < kept_memory_limit || by_original_.contains(original)) return keep(original);
  const auto defined = recent_.find(original);
  const bool known = defined != recent_.end() && by_text_.contains(defined->second);
  return add(known ? defined->second : "(other names)");
}

void Names::write(record::Batch& batch) const {
  for (StringId id = 1; id < kept_.size(); ++id) batch.strings.emplace_back(id, kept_[id]);
}

}  // namespace tcmpi::summary

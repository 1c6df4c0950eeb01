#include "state/code_names.hpp"

#include <algorithm>

namespace tcmpi::state {
namespace {

constexpr std::size_t most_names = 4096;
constexpr std::size_t longest_function = 64;
constexpr std::size_t longest_path = 4096;
constexpr std::size_t recent_strings = 8;

}  // namespace

void CodeNames::add(const record::Batch& batch) {
  for (const auto& [id, text] : batch.strings) {
    if (text.starts_with("MPI") && text.size() < longest_function &&
        functions_.size() < most_names) {
      functions_.emplace(id, text);
    }
  }
  for (const record::Module& row : batch.rows<record::Module>()) {
    if (modules_.size() == most_names) break;
    modules_.push_back({row, recent_text(batch, row.path), recent_text(batch, row.build_id)});
  }
  const std::size_t last = std::min(recent_strings, batch.strings.size());
  for (const auto& string : std::span(batch.strings).last(last)) recent_.push_back(string);
  while (recent_.size() > recent_strings) recent_.pop_front();
}

std::string CodeNames::recent_text(const record::Batch& batch, StringId id) const {
  if (id == 0) return "";
  for (const auto& [own, text] : batch.strings) {
    if (own == id) return text.substr(0, longest_path);
  }
  for (const auto& [own, text] : recent_) {
    if (own == id) return text.substr(0, longest_path);
  }
  for (const Module& module : modules_) {
    if (module.row.path == id) return module.path;
    if (module.row.build_id == id) return module.build_id;
  }
  return "";
}

std::string_view CodeNames::function(StringId id) const {
  const auto known = functions_.find(id);
  return known != functions_.end() ? std::string_view(known->second) : "";
}

const CodeNames::Module* CodeNames::module_at(std::uint64_t site) const {
  const auto found = std::find_if(modules_.rbegin(), modules_.rend(), [&](const Module& module) {
    return site > module.row.address && site - module.row.address <= module.row.size;
  });
  return found != modules_.rend() ? &*found : nullptr;
}

}  // namespace tcmpi::state

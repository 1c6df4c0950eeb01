#pragma once

#include <nlohmann/json.hpp>

namespace tcmpi::viewer {

using Json = nlohmann::json;

/// The longest length at which texts of these sizes take no more than `budget` together.
inline std::size_t common_limit(std::vector<std::size_t> sizes, std::size_t budget) {
  std::sort(sizes.begin(), sizes.end());
  for (std::size_t at = 0; at < sizes.size(); budget -= sizes[at++]) {
    if (const std::size_t each = budget / (sizes.size() - at); sizes[at] > each) return each;
  }
  return SIZE_MAX;
}

/// Items that are JSON already, as a list.
inline std::string json_list(const std::vector<std::string>& items) {
  std::string text = "[";
  for (const std::string& item : items) text.append(text.size() > 1 ? "," : "").append(item);
  return text + "]";
}

/// What the text of `json` takes within the page, where each `<` is escaped.
inline std::size_t size_in_page(std::string_view json) {
  return json.size() + 5 * std::count(json.begin(), json.end(), '<');
}

}  // namespace tcmpi::viewer

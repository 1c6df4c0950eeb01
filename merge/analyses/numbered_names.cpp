#include "analyses/numbered_names.hpp"

#include <string_view>
#include <unordered_map>
#include <unordered_set>

namespace tcmpi::analyses {
namespace {

constexpr std::size_t least_names = 3;

}  // namespace

std::string stem_of(const std::string& name) {
  std::string stem;
  bool in_number = false;
  for (const char letter : name) {
    const bool digit = letter >= '0' && letter <= '9';
    if (!digit || !in_number) stem += digit ? '#' : letter;
    in_number = digit;
  }
  return stem;
}

std::vector<std::string> fold_numbered(const std::vector<std::string>& names) {
  std::vector<std::string> folded;
  folded.reserve(names.size());
  std::unordered_map<std::string, std::unordered_set<std::string_view>> sharers;
  for (const std::string& name : names) {
    folded.push_back(stem_of(name));
    auto& known = sharers[folded.back()];
    if (known.size() < least_names) known.insert(name);
  }
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (sharers.at(folded[at]).size() < least_names) folded[at] = names[at];
  }
  return folded;
}

}  // namespace tcmpi::analyses

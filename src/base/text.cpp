#include "base/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>

namespace tcmpi {
namespace {

struct CodePoint {
  char32_t value = 0;
  std::size_t length = 0;  ///< 0 where the bytes are not valid
};

CodePoint first_code_point(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {lead, 1};
  if (lead < 0xc0 || lead >= 0xf8) return {};
  const std::size_t length = 2 + (lead >= 0xe0 ? 1 : 0) + (lead >= 0xf0 ? 1 : 0);
  if (text.size() < length) return {};
  char32_t value = lead & (0x7fU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return {};
    value = value << 6 | (byte & 0x3f);
  }
  constexpr std::array<char32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = value >= 0xd800 && value < 0xe000;
  if (value < smallest[length] || value > 0x10ffff || surrogate) return {};
  return {value, length};
}

bool steers_terminal(char32_t value) {
  const bool reorders =
      (value >= 0x202a && value <= 0x202e) || (value >= 0x2066 && value <= 0x2069);
  return value < 0x20 || (value >= 0x7f && value < 0xa0) || reorders;
}

std::string escape(std::string_view text, bool controls_too) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string result;
  while (!text.empty()) {
    const CodePoint point = first_code_point(text);
    if (point.length == 0 || (controls_too && steers_terminal(point.value))) {
      const auto byte = static_cast<unsigned char>(text.front());
      result += {'\\', 'x', digits[byte >> 4], digits[byte & 15]};
      text.remove_prefix(1);
    } else {
      result += text.substr(0, point.length);
      text.remove_prefix(point.length);
    }
  }
  return result;
}

}  // namespace

std::string valid_utf8(std::string_view text) { return escape(text, false); }

std::string printable(std::string_view text) { return escape(text, true); }

std::string printable_start(std::string_view text, std::size_t longest) {
  constexpr std::size_t longest_character = 4;
  std::string shown = printable(text.substr(0, longest + longest_character));
  if (shown.size() <= longest) return shown;
  while (longest > 0 && (shown[longest] & 0xc0) == 0x80) --longest;
  return shown.substr(0, longest) + "…";
}

std::string shell_word(std::string_view word) {
  constexpr std::string_view harmless =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
  if (!word.empty() && word.find_first_not_of(harmless) == std::string_view::npos) {
    return std::string(word);
  }
  std::string quoted = "'";
  for (const char byte : word) quoted += byte == '\'' ? "'\\''" : std::string(1, byte);
  return quoted + "'";
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return value;
}

std::string format_number_list(const std::vector<int>& numbers) {
  std::string text;
  for (std::size_t first = 0; first < numbers.size();) {
    std::size_t last = first;
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    if (first > 0) text += ',';
    text += std::to_string(numbers[first]);
    if (last > first) text.append("-").append(std::to_string(numbers[last]));
    first = last + 1;
  }
  return text;
}

std::string name_ranks(const std::vector<int>& ranks) {
  constexpr std::size_t longest_list = 40;
  std::string list = format_number_list(ranks);
  if (list.size() > longest_list) {
    list.resize(list.rfind(',', longest_list / 2));
    list += ",... (" + std::to_string(ranks.size()) + " in all)";
  }
  return (ranks.size() == 1 ? "rank " : "ranks ") + list;
}

std::string counted(std::size_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

std::optional<std::vector<int>> parse_number_list(std::string_view text, int limit) {
  std::vector<bool> listed;
  for (bool more = true; more;) {
    const std::string_view item = text.substr(0, text.find(','));
    more = item.size() < text.size();
    if (more) text.remove_prefix(item.size() + 1);
    const std::size_t dash = item.find('-');
    const auto first = parse_integer(item.substr(0, dash));
    const auto last = dash == std::string_view::npos ? first : parse_integer(item.substr(dash + 1));
    if (!first || !last || *last < *first || *last > limit) return std::nullopt;
    listed.resize(std::max<std::size_t>(listed.size(), *last + 1));
    std::fill(listed.begin() + *first, listed.begin() + *last + 1, true);
  }
  std::vector<int> numbers;
  for (std::size_t number = 0; number < listed.size(); ++number) {
    if (listed[number]) numbers.push_back(static_cast<int>(number));
  }
  return numbers;
}

void tell_user(std::string_view message) {
  std::fprintf(stderr, "tcmpi: %s\n", printable(message).c_str());
}

}  // namespace tcmpi

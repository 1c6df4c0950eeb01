#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tcmpi {

/// `text` with each byte that is not part of valid UTF-8 written as \xNN.
std::string valid_utf8(std::string_view text);

/// As valid_utf8, and control characters are escaped too, so that a terminal only shows it.
std::string printable(std::string_view text);

/// As printable, but cut to about `longest` bytes, with "…" for the rest.
std::string printable_start(std::string_view text, std::size_t longest);

/// `word` as one argument of a shell command.
std::string shell_word(std::string_view word);

/// The whole of `text` as a decimal number.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// Sorted numbers as "0-3,7".
std::string format_number_list(const std::vector<int>& numbers);

/// "rank 3", or "ranks 0-3,7". A long list is cut short.
std::string name_ranks(const std::vector<int>& ranks);

/// "1 core", or "2 cores".
std::string counted(std::size_t count, const std::string& noun);

/// The numbers of "0-3,7", sorted and unique; nothing where it is malformed or passes `limit`.
std::optional<std::vector<int>> parse_number_list(std::string_view text, int limit);

/// Prints "tcmpi: message" on stderr.
void tell_user(std::string_view message);

}  // namespace tcmpi

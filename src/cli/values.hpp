// Values of options. Each function throws a usage error that names the option and shows an example.
#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <vector>

#include "base/units.hpp"

namespace tcmpi::cli {

/// Nothing where the option was not given.
std::optional<Nanos> parse_time(const CLI::Option& option);
std::optional<std::uint64_t> parse_size(const CLI::Option& option);

/// Sorted; empty where the option was not given.
std::vector<int> parse_ranks(const CLI::Option& option);

/// As in ring::Orders; all where the option was not given.
unsigned parse_sources(const CLI::Option& option);

}  // namespace tcmpi::cli

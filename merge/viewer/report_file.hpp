#pragma once

#include "viewer/derived.hpp"

namespace tcmpi::viewer {

constexpr std::size_t most_report_bytes = 20'000'000;

/// The page with its data in it. It is no longer than `most_bytes`, if that leaves room for the
/// summary.
std::string render_report(const Derived& derived, const DerivedFile& file,
                          std::size_t most_bytes = most_report_bytes);

/// From the run's timeline, which has just been written. Somebody else's file of that name is kept.
void write_report(const std::filesystem::path& run, const Derived& derived);

}  // namespace tcmpi::viewer

// The parts of the JSON that the page starts from. page/contents.js gives their types. Each has a
// limit on its size that holds for any run.
#pragma once

#include "analyses/analysis.hpp"
#include "lanes/marks.hpp"

namespace tcmpi::viewer {

std::string tables_json(const tables::Report& report);
std::string heat_maps_json(const analyses::Analysis& analysis);
std::string matrices_json(const analyses::Scope& scope);
std::string names_json(const std::vector<std::string>& names);

/// A rank with its lanes, or with `no_rank` those of the whole job.
std::string rank_json(const analyses::Analysis& analysis, Rank rank,
                      std::span<const lanes::Lane> lanes);

}  // namespace tcmpi::viewer

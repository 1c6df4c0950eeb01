#pragma once

#include <string>

#include "tables/table.hpp"

namespace tcmpi::reports {

/// The findings and the groups of `tcmpi status`, each cut to `most_rows`; 0 shows them whole.
std::string render_status_text(const tables::Report& report, std::size_t most_rows);

}  // namespace tcmpi::reports

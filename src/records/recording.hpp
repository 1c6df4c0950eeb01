#pragma once

#include "records/all.hpp"
#include "records/rank_info.hpp"
#include "records/strings.hpp"

namespace tcmpi {

/// All that one rank recorded: the content of a rank file.
struct Recording : record::All {
  RankInfo info;
  Strings strings{""};
};

}  // namespace tcmpi

// How each rank ended, and in which call.
#pragma once

#include "assembly/stages.hpp"
#include "assembly/statements.hpp"

namespace tcmpi::assembly {

/// After import_host. It also moves a killed rank's end to where its events stop being whole.
void import_ending(Source& source, timeline::Timeline& timeline);

void check_endings(const timeline::Timeline& timeline, Statements& problems, Statements& remarks);

}  // namespace tcmpi::assembly

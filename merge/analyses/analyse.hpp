#pragma once

#include "analyses/scope.hpp"

namespace tcmpi::analyses {

tables::Report analyse(const timeline::Timeline& timeline, const Selection& selection = {});

}  // namespace tcmpi::analyses

#pragma once

#include "analyses/scope.hpp"
#include "analyses/what_if.hpp"

namespace tcmpi::analyses {

tables::Report analyse(const timeline::Timeline& timeline, const Selection& selection = {},
                       const std::vector<WhatIf>& what_ifs = {});

}  // namespace tcmpi::analyses

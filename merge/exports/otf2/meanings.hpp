// OTF2's terms for tcmpi's events.
#pragma once

#include <otf2/otf2.h>

#include <string_view>

#include "exports/descriptions.hpp"

namespace tcmpi::exports::otf2 {

OTF2_Paradigm paradigm_of(Category category);
OTF2_RegionRole role_of(Category category, std::string_view name);

/// For any MPI function that the timeline has as a collective.
OTF2_CollectiveOp operation_of(std::string_view function);

/// For a one-sided call that both sends and receives.
OTF2_RmaAtomicType atomic_type_of(std::string_view function);

}  // namespace tcmpi::exports::otf2

// Slabs let a reader take any stretch of time, forwards or backwards, without reading the rest.
#pragma once

#include "store/hdf5_file.hpp"
#include "timeline/timeline.hpp"

namespace tcmpi::files {

void write_slabs(store::Hdf5Output& file, const timeline::Timeline& timeline);

}  // namespace tcmpi::files

// What the page asks the server for. The server goes down the trees itself, so that a view takes
// one request however slow the tunnel is.
#pragma once

#include "viewer/derived.hpp"

namespace tcmpi::viewer {

/// A page, and below it those that touch `time`, down to bins of 2^shift ns or to the leaves.
struct Wish {
  lanes::PageRef page;
  Interval time;
  int shift;
};

/// Each is five doubles: address, size, from, to and shift. Nothing where that is not so.
std::optional<std::vector<Wish>> read_wishes(std::string_view request);

/// The pages, each after its address and size. A long answer ends early, and the page asks again.
/// Nothing where one is damaged or does not exist.
std::optional<std::string> fulfil(std::vector<Wish> wishes, const DerivedFile& file);

}  // namespace tcmpi::viewer

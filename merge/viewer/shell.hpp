// The page before and after its data. The build makes them from page/ with embed_page.py.
#pragma once

#include <string_view>

namespace tcmpi::viewer {

extern const std::string_view shell_start;
extern const std::string_view shell_end;

}  // namespace tcmpi::viewer

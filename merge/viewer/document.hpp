#pragma once

#include <string>

namespace tcmpi::viewer {

/// The whole HTML document: its code, and these parts of its data. `pages` is JSON, and null where
/// the page is to fetch them.
std::string render_document(std::string_view summary, std::string_view ranks,
                            std::string_view pages);

}  // namespace tcmpi::viewer

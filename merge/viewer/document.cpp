#include "viewer/document.hpp"

#include "viewer/shell.hpp"

namespace tcmpi::viewer {

std::string render_document(std::string_view summary, std::string_view ranks,
                            std::string_view pages) {
  std::string html(shell_start);
  for (const std::string_view json : std::initializer_list<std::string_view>{
           R"({"summary":)", summary, R"(,"ranks":)", ranks, R"(,"embedded":)", pages, "}"}) {
    // Only this character can end a script element, or begin a comment in it.
    for (const char letter : json) {
      if (letter == '<') {
        html += "\\u003c";
      } else {
        html += letter;
      }
    }
  }
  return html.append(shell_end);
}

}  // namespace tcmpi::viewer

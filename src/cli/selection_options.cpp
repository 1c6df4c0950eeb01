#include "cli/selection_options.hpp"

#include "cli/values.hpp"

namespace tcmpi::cli {

SelectionOptions::SelectionOptions(CLI::App& app)
    : from_(app.add_option("--from", "Start this long after the first event, such as 1.5s")
                ->type_name("TIME")),
      to_(app.add_option("--to", "End here")->type_name("TIME")),
      ranks_(app.add_option("--ranks", "Only these, such as 0-3,7")->type_name("LIST")),
      range_(app.add_option("--range", "Only from the first to the last NVTX range of this name")
                 ->type_name("NAME")
                 ->excludes(from_)
                 ->excludes(to_)) {}

analyses::Selection SelectionOptions::selection() const {
  return {parse_time(*from_), parse_time(*to_), parse_ranks(*ranks_),
          range_->empty() ? std::nullopt : std::optional(range_->as<std::string>())};
}

}  // namespace tcmpi::cli

#include "exports/excerpt.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "exports/slices.hpp"

namespace tcmpi::exports {
namespace {

template <class... Rows>
bool has_any(const Excerpt& excerpt, std::variant<const Rows*...> /*kinds*/) {
  const auto has = [&](const auto& row) { return excerpt.has(row); };
  return (std::ranges::any_of(excerpt.rows<Rows>(), has) || ...);
}

}  // namespace

Excerpt::Excerpt(const timeline::Timeline& timeline, const analyses::Selection& selection)
    : scope_(timeline, selection), places_(rows<timeline::Process>().size(), -1) {
  const bool has_window = selection.from || selection.to || selection.range;
  if (has_window) window_ = scope_.window().within(window_);
  bool any_summarised = false;
  for (const timeline::Process& process : rows<timeline::Process>()) {
    if (!scope_.has_rank(process.rank) || !process.present()) continue;
    any_summarised |= process.summarised != 0;
    if (process.summarised != 0) continue;
    places_[process.rank] = static_cast<std::int32_t>(ranks_.size());
    ranks_.push_back(process.rank);
  }
  if (ranks_.empty() && any_summarised) {
    throw Error(
        "--summary recorded totals and no events, so there is nothing to export; `tcmpi report` "
        "shows the totals");
  }
  if (window_.length() == 0 || !has_any(*this, Event())) {
    throw Error(has_window || !selection.ranks.empty()
                    ? "no events lie in this selection, so there is nothing to export"
                    : "the run has no events, so there is nothing to export");
  }
}

std::uint64_t Excerpt::count_untimed_migrations() const {
  return std::ranges::count_if(rows<timeline::Migration>(), [&](const auto& migration) {
    return has_rank(migration.rank) && is_untimed(migration);
  });
}

bool Excerpt::is_untimed(const timeline::Migration& migration) const {
  return migration.duration == 0 &&
         timeline().source(migration.rank, record::Source::unified_memory).detail != 0;
}

}  // namespace tcmpi::exports

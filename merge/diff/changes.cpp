#include "diff/changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analyses/numbered_names.hpp"
#include "tables/units.hpp"

namespace tcmpi::diff {
namespace {

/// The rows of A, and those of B, that go under one name and domain.
using Group = std::array<std::vector<const Item*>, 2>;
using Groups = std::map<std::pair<std::string, std::string>, Group>;

std::optional<double> per_rank(const std::vector<const Item*>& rows,
                               std::optional<std::int64_t> Item::*quantity, int ranks) {
  double sum = 0;
  for (const Item* row : rows) {
    const std::optional<std::int64_t>& value = row->*quantity;
    if (!value) return std::nullopt;
    sum += static_cast<double>(*value);
  }
  return sum / ranks;
}

std::optional<Nanos> rounded(std::optional<double> time) {
  return time ? std::optional<Nanos>(std::llround(*time)) : std::nullopt;
}

Mean mean_of(const Profile& run, Kind kind, const std::vector<const Item*>& rows) {
  const Items& items = run.items.at(kind);
  if (items.why_unmeasured) return {};
  const Items& kernels = run.items.at(Kind::kernel);
  const bool with_kernels = kind == Kind::range && kernels.used && !kernels.why_unmeasured;
  return {per_rank(rows, &Item::calls, items.ranks),
          rounded(per_rank(rows, &Item::time, items.ranks)),
          with_kernels ? rounded(per_rank(rows, &Item::kernel_time, items.ranks)) : std::nullopt,
          !rows.empty()};
}

void pair_up(const Runs& runs, Kind kind, Changes& changes) {
  const std::array sides{&runs.a.items.at(kind).rows, &runs.b.items.at(kind).rows};
  std::vector<std::string> names;
  for (const auto* side : sides) {
    for (const Item& item : *side) names.push_back(item.name);
  }
  if (kind == Kind::range) names = analyses::fold_numbered(names);

  Groups listed;
  Groups folded_away;
  auto name = names.begin();
  for (std::size_t side = 0; side < sides.size(); ++side) {
    for (const Item& item : *sides[side]) {
      if (*name != item.name) folded_away[{item.name, item.domain}][side].push_back(&item);
      listed[{*name++, item.domain}][side].push_back(&item);
    }
  }
  const auto add = [&](const Groups& groups, std::vector<Change>& list) {
    for (const auto& [key, group] : groups) {
      list.push_back({kind, key.first, key.second, mean_of(runs.a, kind, group[0]),
                      mean_of(runs.b, kind, group[1])});
    }
  };
  add(listed, changes.listed);
  add(folded_away, changes.folded_away);
}

std::pair<Nanos, Nanos> weight_of(const Change& change) {
  const std::optional<Nanos> growth = change.growth();
  return {growth ? std::abs(*growth) : -1,
          std::max(change.before.time.value_or(0), change.after.time.value_or(0))};
}

}  // namespace

std::optional<Nanos> Change::growth() const {
  if (!before.time || !after.time) return std::nullopt;
  return *after.time - *before.time;
}

std::optional<double> Change::relative_growth() const {
  if (!before.time || !after.time) return std::nullopt;
  return tables::ratio(*after.time - *before.time, *before.time);
}

std::optional<std::string> Change::state() const {
  if (!before.occurs || !after.occurs) return std::nullopt;
  if (*before.occurs == *after.occurs) return "both";
  return *after.occurs ? "new" : "gone";
}

std::string Change::label() const {
  constexpr std::array nouns{"kernel", "copy", "call", "call", "NCCL operation", "range"};
  std::size_t end = std::min<std::size_t>(name.size(), 80);
  while (end > 0 && end < name.size() && (name[end] & 0xc0) == 0x80) --end;  // within a character
  return fmt::format("{} {}{}", nouns[static_cast<std::size_t>(kind)], name.substr(0, end),
                     end < name.size() ? "..." : "");
}

Changes find_changes(const Runs& runs) {
  Changes changes;
  for (const Kind kind : kinds) pair_up(runs, kind, changes);
  for (std::vector<Change>* list : {&changes.listed, &changes.folded_away}) {
    std::stable_sort(list->begin(), list->end(),
                     [](const Change& a, const Change& b) { return weight_of(a) > weight_of(b); });
  }
  return changes;
}

std::string describe_growth(Nanos before, Nanos after) {
  const std::optional<double> share = tables::ratio(after - before, before);
  return fmt::format("from {} to {}{}", tables::format_time(static_cast<double>(before)),
                     tables::format_time(static_cast<double>(after)),
                     share ? fmt::format(" ({:+.1f}%)", 100 * *share) : "");
}

}  // namespace tcmpi::diff

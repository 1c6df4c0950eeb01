// The audit's pairs, added up by rank, by GPU and by node.
#include <fmt/core.h>

#include "audit/findings.hpp"
#include "base/text.hpp"
#include "viewer/contents.hpp"
#include "viewer/json_text.hpp"

namespace tcmpi::viewer {
namespace {

using audit::End;

// Beyond these, neighbours on an axis share a cell.
constexpr std::size_t most_cells = 20'000;
constexpr std::size_t most_places = 1024;
constexpr std::size_t longest_label = 60;
constexpr std::size_t most_notes = 20;

struct Axis {
  const char* name;
  std::vector<std::string> labels;
  std::function<std::size_t(End)> place_of;
};

Axis axis_of_ranks(const analyses::Scope& scope) {
  Axis axis{"rank", {}, [](End end) { return end.rank; }};
  for (const timeline::Process& process : scope.rows<timeline::Process>()) {
    axis.labels.push_back(std::to_string(process.rank));
  }
  return axis;
}

Axis axis_of_nodes(const analyses::Scope& scope) {
  Axis axis{"node", {}, {}};
  std::map<StringId, std::size_t> places;
  std::vector<std::size_t> by_rank;
  for (const timeline::Process& process : scope.rows<timeline::Process>()) {
    const auto [place, is_new] = places.try_emplace(process.host, places.size());
    if (is_new) {
      const std::string& host = scope.timeline().text(process.host);
      axis.labels.push_back(host.empty() ? "unknown" : printable_start(host, longest_label));
    }
    by_rank.push_back(place->second);
  }
  axis.place_of = [by_rank](End end) { return by_rank[end.rank]; };
  return axis;
}

/// As in the report, a rank's data counts for its GPU if it uses only one.
Axis axis_of_gpus(const analyses::Scope& scope, const audit::Machine& machine) {
  const std::size_t gpus = scope.rows<timeline::Device>().size();
  Axis axis{"gpu", {}, [gpus, &machine](End end) -> std::size_t {
              if (end.is_gpu()) return end.device;
              const auto& own = machine.gpus_of(end.rank);
              return own.size() == 1 ? *own.begin() : gpus;
            }};
  for (std::size_t gpu = 0; gpu < gpus; ++gpu) axis.labels.push_back(fmt::format("GPU {}", gpu));
  const auto& processes = scope.rows<timeline::Process>();
  if (std::ranges::any_of(processes,
                          [&](auto& one) { return machine.gpus_of(one.rank).size() != 1; })) {
    axis.labels.emplace_back("no one GPU");
  }
  return axis;
}

/// A copy between a rank's host and its GPU is no communication.
bool is_shown(const audit::Route& route) {
  return route.layer != audit::Layer::cuda || !route.is_local();
}

using Cells =
    std::map<std::tuple<audit::Layer, audit::Kind, std::size_t, std::size_t>, audit::Tally>;

/// Nothing where there would be too many.
std::optional<Cells> add_up(const audit::Ledger& ledger, const Axis& axis, std::size_t in_cell) {
  Cells cells;
  for (const auto& [route, tally] : ledger.pairs()) {
    if (!is_shown(route)) continue;
    audit::Tally& cell = cells[{route.layer, route.kind, axis.place_of(route.from.end) / in_cell,
                                axis.place_of(route.to.end) / in_cell}];
    if (cells.size() > most_cells) return std::nullopt;
    cell.volume += tally.volume;
    if (const auto rate = tally.rate()) cell.add_rate(tally.rate_size().value_or(0), *rate);
  }
  return cells;
}

Json to_json(const Axis& axis, std::size_t in_cell, const Cells& cells) {
  Json labels = Json::array();
  for (std::size_t first = 0; first < axis.labels.size(); first += in_cell) {
    const std::size_t last = std::min(first + in_cell, axis.labels.size()) - 1;
    labels.push_back(axis.labels[first] + (last > first ? " to " + axis.labels[last] : ""));
  }
  Json layers = Json::object();
  for (const auto& [key, tally] : cells) {
    const auto [layer, kind, from, to] = key;
    const auto rate = tally.rate();
    layers[fmt::format("{} {}", name_of(layer), name_of(kind))].push_back(
        {from, to, tally.volume.messages,
         tally.volume.bytes >= 0 ? Json(tally.volume.bytes) : Json(),
         rate ? Json(std::round(*rate)) : Json(),
         rate ? Json(tally.rate_size().value_or(0)) : Json()});
  }
  return {{"by", axis.name}, {"labels", labels}, {"inCell", in_cell}, {"layers", layers}};
}

Json matrix_of(const audit::Ledger& ledger, const Axis& axis) {
  for (std::size_t in_cell = 1;; in_cell *= 2) {
    if (axis.labels.size() > in_cell * most_places) continue;
    if (const auto cells = add_up(ledger, axis, in_cell)) return to_json(axis, in_cell, *cells);
  }
}

Json notes_on(const audit::Findings& findings) {
  std::vector<std::string> notes = findings.gaps();
  for (const auto& [key, remainder] : findings.ledger.remainders()) {
    if (remainder.volume.bytes < 0) continue;  // it is among the gaps
    notes.push_back(
        fmt::format("not shown: {} (tcmpi audit says: {})", std::get<1>(key), std::get<2>(key)));
  }
  notes.resize(std::min(notes.size(), most_notes));
  for (std::string& note : notes) note = printable_start(note, 5 * longest_label);
  return notes;
}

}  // namespace

std::string matrices_json(const analyses::Scope& scope) {
  const audit::Findings findings(scope);
  Json matrices = Json::array();
  matrices.push_back(matrix_of(findings.ledger, axis_of_ranks(scope)));
  if (findings.machine.has_gpus()) {
    matrices.push_back(matrix_of(findings.ledger, axis_of_gpus(scope, findings.machine)));
  }
  matrices.push_back(matrix_of(findings.ledger, axis_of_nodes(scope)));
  return Json{{"matrices", matrices}, {"notes", notes_on(findings)}}.dump();
}

}  // namespace tcmpi::viewer

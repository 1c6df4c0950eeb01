#include "diff/profile.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analyses/analyse.hpp"

namespace tcmpi::diff {
namespace {

using record::SourceState;
using tables::Table;
using timeline::Process;

template <class Type>
std::optional<Type> cell(const Table& table, std::size_t row, const std::string& key) {
  if (!table.at(row, key).is_available()) return std::nullopt;
  return table.get<Type>(row, key);
}

SourceState state_of(const Process& process, Kind kind) {
  if (kind == Kind::mpi_call) return process.mpi;
  if (kind == Kind::nccl) return process.nccl;
  return kind == Kind::range ? process.nvtx : process.cuda;
}

bool is_whole(const Process& process, Kind kind) {
  if (kind == Kind::mpi_call) return process.mpi_is_whole();
  if (kind == Kind::range) return process.host_events_lost == 0;
  // NCCL's operations have their times from its kernels.
  return process.cuda_is_whole() && (kind != Kind::nccl || process.nccl_is_whole());
}

std::vector<Item> rows_of(const Table& table, Kind kind) {
  const bool ranges = kind == Kind::range;
  std::vector<Item> items;
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    const auto& name = table.get<std::string>(row, "name");
    // They lie outside T, and vary more from run to run than most programs do.
    if (kind == Kind::mpi_call && (record::starts_mpi(name) || record::ends_mpi(name))) continue;
    items.push_back({name, ranges ? table.get<std::string>(row, "domain") : "",
                     cell<std::int64_t>(table, row, "calls"),
                     cell<Nanos>(table, row, ranges ? "host_ns" : "total_ns"),
                     ranges ? cell<Nanos>(table, row, "kernel_ns") : std::nullopt});
  }
  return items;
}

/// The tables do not say which ranks their sums are over, nor whether those lost records.
Items items_of(const tables::Report& report, Kind kind, const std::vector<Process>& processes) {
  constexpr std::array table_names{"kernels",   "copies", "cuda_calls",
                                   "mpi_calls", "nccl",   "ranges"};
  const Table& table = report.table(table_names[static_cast<std::size_t>(kind)]);
  Items items{.rows = {}, .why_unmeasured = {}, .used = false};
  if (!table.measured) items.why_unmeasured = table.why_empty;
  for (const Process& process : processes) {
    const SourceState state = state_of(process, kind);
    items.used |= state != SourceState::unused;
    if (state == SourceState::left_out || state == SourceState::unavailable) continue;
    ++items.ranks;
    // Lost records would pass for a gain.
    if (state != SourceState::unused && !is_whole(process, kind) && !items.why_unmeasured) {
      items.why_unmeasured = fmt::format("some records of rank {} are missing", process.rank);
    }
  }
  if (items.ranks == 0 && !items.why_unmeasured)
    items.why_unmeasured = "no rank recorded all of it";
  if (!items.why_unmeasured) items.rows = rows_of(table, kind);
  return items;
}

}  // namespace

std::optional<Nanos> Profile::elapsed() const { return cell<Nanos>(run(), 0, "elapsed_ns"); }

std::optional<double> Profile::efficiency(const std::string& tree, const std::string& key) const {
  const Table& table = report.table("efficiency." + tree);
  return table.rows.empty() ? std::nullopt : cell<double>(table, 0, key);
}

bool Runs::see_the_same_waits() const {
  const auto hides = [](const Profile& run, Kind kind) {
    return run.items.at(kind).used && run.items.at(kind).why_unmeasured;
  };
  return hides(a, Kind::cuda_call) == hides(b, Kind::cuda_call) &&
         hides(a, Kind::mpi_call) == hides(b, Kind::mpi_call);
}

Profile take_profile(const timeline::Timeline& timeline, const analyses::Selection& selection,
                     const std::string& path) {
  Profile profile{path, analyses::analyse(timeline, selection), {}};
  std::vector<bool> selected(timeline.rows<Process>().size(), selection.ranks.empty());
  for (const int rank : selection.ranks) selected[rank] = true;
  std::vector<Process> processes = timeline.rows<Process>();
  std::erase_if(processes,
                [&](const Process& one) { return !one.present() || !selected[one.rank]; });
  for (const Kind kind : kinds) profile.items[kind] = items_of(profile.report, kind, processes);
  std::erase_if(profile.report.tables, [](const Table& table) {
    return table.name != "run" && table.name != "findings" && !table.name.starts_with("efficiency");
  });
  return profile;
}

}  // namespace tcmpi::diff

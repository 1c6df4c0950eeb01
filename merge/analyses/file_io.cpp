#include <set>

#include "analyses/analysis.hpp"
#include "analyses/byte_count.hpp"

namespace tcmpi::analyses {
namespace {

using record::Access;
using record::TransferKind;
using tables::Unit;

struct Accesses {
  std::uint64_t count = 0;
  ByteCount bytes;
  Nanos time = 0;
};

struct FileUse {
  std::set<Rank> ranks;
  std::map<Access, Accesses> by_kind;

  void add(Rank rank, Access kind, std::uint64_t count, std::int64_t bytes, Nanos time) {
    ranks.insert(rank);
    Accesses& accesses = by_kind[kind];
    accesses.count += count;
    accesses.bytes += bytes;
    accesses.time += time;
  }
};

std::map<StringId, FileUse> add_up_accesses(const Scope& scope) {
  std::map<StringId, FileUse> files;
  for (const timeline::FileAccess& access : scope.rows<timeline::FileAccess>()) {
    if (!scope.has(access)) continue;
    const bool starts_here = scope.has_time({access.start, access.start});
    files[access.file].add(access.rank, access.access, starts_here ? 1 : 0,
                           starts_here ? access.bytes : 0, scope.counted_time(access));
  }
  for (const timeline::TransferTotal& sum : scope.rows<timeline::TransferTotal>()) {
    if (!scope.has_rank(sum.rank)) continue;
    if (sum.kind == TransferKind::file_open) {
      files[sum.name].add(sum.rank, Access::open, sum.count, 0, sum.time);
    } else if (sum.kind == TransferKind::file_read) {
      files[sum.name].add(sum.rank, Access::read, sum.count, sum.bytes_received, sum.time);
    } else if (sum.kind == TransferKind::file_write) {
      files[sum.name].add(sum.rank, Access::write, sum.count, sum.bytes_sent, sum.time);
    }
  }
  return files;
}

}  // namespace

void add_file_io(const Analysis& analysis, tables::Report& report) {
  const Scope& scope = analysis.scope;
  tables::Table table{.name = "file_io",
                      .title = "MPI-IO",
                      .columns = {{"name", "file"},
                                  {"ranks", "ranks"},
                                  {"total_ns", "total", Unit::nanos},
                                  {"opens", "opens"},
                                  {"reads", "reads"},
                                  {"bytes_read", "read", Unit::bytes},
                                  {"read_ns", "", Unit::nanos},
                                  {"writes", "writes"},
                                  {"bytes_written", "written", Unit::bytes},
                                  {"write_ns", "", Unit::nanos}}};
  for (auto& [name, file] : add_up_accesses(scope)) {
    const Accesses& opens = file.by_kind[Access::open];
    const Accesses& reads = file.by_kind[Access::read];
    const Accesses& writes = file.by_kind[Access::write];
    table.add({name != 0 ? scope.timeline().text(name) : "(unknown)",
               tables::RankList(file.ranks.begin(), file.ranks.end()),
               opens.time + reads.time + writes.time, opens.count, reads.count, reads.bytes.value(),
               reads.time, writes.count, writes.bytes.value(), writes.time});
  }
  table.sort_descending("total_ns");
  scope.explain_mpi_table(table, "file accesses");
  // Format 1 has such calls, but not what they did.
  const auto& strings = scope.timeline().strings;
  const auto& calls = scope.rows<timeline::MpiCall>();
  const StringId open =
      std::find(strings.begin(), strings.end(), "MPI_File_open") - strings.begin();
  if (scope.rows<timeline::FileAccess>().empty() && open < strings.size() &&
      std::any_of(calls.begin(), calls.end(), [&](const timeline::MpiCall& call) {
        return call.function == open && call.ending == record::CallEnd::returned;
      })) {
    table.why_empty = "the tcmpi that recorded this run only timed MPI-IO";
    table.measured = false;
  }
  report.tables.push_back(table);
}

}  // namespace tcmpi::analyses

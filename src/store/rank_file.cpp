#include "store/rank_file.hpp"

#include "store/table_io.hpp"

namespace tcmpi::store {
namespace {

constexpr const char* format = "tcmpi-rank";

void write_header(Hdf5Output& file, const RankInfo& info, const Strings& strings) {
  RankInfo::for_each_field(
      info, [&](const char* name, const auto& field) { file.set_attribute("/", name, field); });
  write_strings(file, strings);
}

RankInfo read_info(const Hdf5Input& file) {
  const auto lock = enter_hdf5();
  RankInfo info;
  RankInfo::for_each_field(
      info, [&](const char* name, auto& field) { file.read_attribute(name, field); },
      file.version());
  return info;
}

template <class Row>
void read_journal_table(const JournalReader& journal, std::vector<Row>& rows) {
  PlaneCoder coder(Row::schema());
  journal.read_planes(record::All::index_of<Row>(), [&](const PlaneRows& planes) {
    rows.resize(rows.size() + planes.count);
    coder.decode(planes, std::as_writable_bytes(std::span(rows).last(planes.count)));
  });
}

template <class... Rows>
void count_kinds(const Hdf5Input& file, RankOutline& outline) {
  ((outline.rows[record::All::index_of<Rows>()] = count_rows(file, Rows::schema())), ...);
}

}  // namespace

void write_rank_file(const std::filesystem::path& path, const RankInfo& info,
                     const JournalReader& journal) {
  Hdf5Output file(path, format);
  write_header(file, info, journal.strings());
  for (std::size_t kind = 0; kind < record::All::count; ++kind) {
    if (journal.row_count(kind) == 0) continue;
    const Schema& schema = record::All::schemas()[kind];
    TableWriter table(file, schema.name, schema, journal.row_count(kind));
    journal.read_planes(kind, [&](const PlaneRows& rows) { table.append(rows); });
  }
  file.commit();
}

void write_rank_file(const std::filesystem::path& path, const Recording& recording) {
  Hdf5Output file(path, format);
  write_header(file, recording.info, recording.strings);
  recording.for_each_table([&](const auto& rows) { write_table(file, rows); });
  file.commit();
}

RankInfo read_rank_info(const std::filesystem::path& path) {
  return read_info(Hdf5Input(path, format));
}

RankOutline read_rank_outline(const std::filesystem::path& path) {
  using namespace record;
  const auto lock = enter_hdf5();
  const Hdf5Input file(path, format);
  RankOutline outline;
  outline.recording.info = read_info(file);
  count_kinds<MpiCall, MpiPost, MpiCollective, CudaCall, Kernel, Copy, RangeBegin>(file, outline);
  if (outline.recording.info.mpi_thread == 0) {
    read_table(file, outline.recording.rows<Anchor>());
    read_table(file, outline.recording.rows<NcclMember>());
  }
  return outline;
}

Recording read_rank_file(const std::filesystem::path& path) {
  const Hdf5Input file(path, format);
  Recording recording;
  recording.info = read_info(file);
  recording.strings = read_strings(file);
  recording.for_each_table([&](auto& rows) { read_table(file, rows); });
  return recording;
}

RankOutline outline_journal(const JournalReader& journal) {
  RankOutline outline;
  outline.recording.info = journal.info();
  for (std::size_t kind = 0; kind < record::All::count; ++kind) {
    outline.rows[kind] = journal.row_count(kind);
  }
  if (journal.info().mpi_thread == 0) {
    read_journal_table(journal, outline.recording.rows<record::Anchor>());
    read_journal_table(journal, outline.recording.rows<record::NcclMember>());
  }
  return outline;
}

Recording read_journal(const JournalReader& journal) {
  Recording recording;
  recording.info = journal.info();
  recording.strings = journal.strings();
  recording.for_each_table([&](auto& rows) { read_journal_table(journal, rows); });
  return recording;
}

}  // namespace tcmpi::store

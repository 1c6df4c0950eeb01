#include "files/timeline_file.hpp"

#include "checks/timeline_check.hpp"
#include "files/errands.hpp"
#include "files/slabs.hpp"
#include "parallel/tasks.hpp"
#include "store/table_io.hpp"

namespace tcmpi::files {
namespace {

using timeline::Timeline;

/// Packs the chunks of all tables as parallel tasks.
class ChunkWriter {
 public:
  ChunkWriter(store::Hdf5Output& file, const Timeline& timeline) : file_(file) {
    timeline.for_each_table([&](const auto& rows) { add(std::as_bytes(std::span(rows))); });
  }

  void write(const std::function<void()>& meanwhile) {
    const auto pack = [&](std::size_t at) {
      const Chunk& chunk = chunks_[at];
      return delivery_of(chunk, store::pack_rows(Timeline::schemas()[chunk.table], chunk.rows,
                                                 chunk_rows_of(chunk)));
    };
    const auto delegate = [&](std::size_t at, team::Link& link) {
      const Chunk& chunk = chunks_[at];
      return delivery_of(chunk,
                         pack_elsewhere(link, chunk.table, chunk.rows, chunk_rows_of(chunk)));
    };
    parallel::in_order({chunks_.size(), pack, delegate, meanwhile, "analysing and writing"});
  }

 private:
  struct Chunk {
    std::size_t table;
    std::size_t first_row;
    std::span<const std::byte> rows;
  };

  void add(std::span<const std::byte> bytes) {
    const std::size_t table = datasets_.size();
    const Schema& schema = Timeline::schemas()[table];
    const std::size_t rows = bytes.size() / schema.row_size;
    datasets_.emplace_back();
    if (rows == 0) return;
    datasets_.back() = create_table(file_, schema.name, schema, rows);
    const std::size_t each = store::chunk_rows_for(rows);
    for (std::size_t at = 0; at < parallel::count_pieces(rows, each); ++at) {
      chunks_.push_back({table, at * each, parallel::piece_of(bytes, at, each * schema.row_size)});
    }
  }

  [[nodiscard]] std::size_t chunk_rows_of(const Chunk& chunk) const {
    return datasets_[chunk.table].front().chunk_rows;
  }

  parallel::Delivery delivery_of(const Chunk& chunk, store::PackedChunk packed) {
    return [this, &chunk, columns = std::move(packed)] {
      for (std::size_t at = 0; at < columns.size(); ++at) {
        file_.write_packed_chunk(datasets_[chunk.table][at], chunk.first_row, columns[at]);
      }
    };
  }

  store::Hdf5Output& file_;
  std::vector<std::vector<store::Hdf5Output::Dataset>> datasets_;
  std::vector<Chunk> chunks_;
};

void read_chunks(store::TableReader& table, std::span<std::byte> rows) {
  if (rows.empty()) return;
  const std::size_t chunk_size = store::chunk_rows_for(table.rows()) * (rows.size() / table.rows());
  parallel::for_each(table.chunks(), [&](std::size_t chunk) {
    table.read(chunk, parallel::piece_of(rows, chunk, chunk_size));
  });
  table.add_up_differences(rows);
}

Timeline read_header(const store::Hdf5Input& file) {
  Timeline timeline;
  timeline::RunInfo::for_each_field(
      timeline.info, [&](const char* name, auto& field) { file.read_attribute(name, field); });
  read_table(file, timeline.rows<timeline::Process>());
  return timeline;
}

}  // namespace

void write_timeline(const std::filesystem::path& path, const Timeline& timeline,
                    const WritingHooks& hooks) {
  store::Hdf5Output file(path, timeline_format);
  timeline::RunInfo::for_each_field(timeline.info, [&](const char* name, const auto& field) {
    file.set_attribute("/", name, field);
  });
  write_strings(file, timeline.strings);
  write_slabs(file, timeline);
  ChunkWriter(file, timeline).write([&] {
    if (hooks.meanwhile) hooks.meanwhile(file);
  });
  if (hooks.when_ready) hooks.when_ready();
  file.commit();
}

Timeline read_timeline(const std::filesystem::path& path) {
  const store::Hdf5Input file(path, timeline_format);
  Timeline timeline = read_header(file);
  timeline.strings = read_strings(file);
  parallel::announce("reading the timeline");
  timeline.for_each_table([&]<class Row>(std::vector<Row>& rows) {
    store::TableReader table(file, Row::schema().name, Row::schema());
    rows.resize(table.rows());
    read_chunks(table, std::as_writable_bytes(std::span(rows)));
  });
  if (const auto flaw = checks::find_flaw(timeline)) file.fail(*flaw);
  return timeline;
}

Timeline read_timeline_header(const std::filesystem::path& path) {
  return read_header(store::Hdf5Input(path, timeline_format));
}

}  // namespace tcmpi::files

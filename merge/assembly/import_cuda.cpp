#include <algorithm>
#include <map>
#include <unordered_map>

#include "assembly/stages.hpp"

namespace tcmpi::assembly {
namespace {

using record::CopyKind;
using record::Correlation;
using timeline::no_row;
using timeline::RowId;
using timeline::Timeline;

/// What all ranks share.
struct Catalogue {
  std::unordered_map<StringId, RowId> devices_by_uuid;
  std::unordered_map<StringId, StringId> names_by_symbol;
};

class RankImporter {
 public:
  RankImporter(Source& source, Catalogue& catalogue, Timeline& timeline)
      : source_(source), catalogue_(catalogue), timeline_(timeline) {}

  void run() {
    for (const record::Device& device : source_.rows<record::Device>()) {
      described_devices_[device.device] = &device;
    }
    import_calls();
    for (const record::Kernel& kernel : source_.rows<record::Kernel>()) import_kernel(kernel);
    for (const record::Copy& copy : source_.rows<record::Copy>()) import_copy(copy);
    for (const record::GpuTotal& total : source_.rows<record::GpuTotal>()) {
      timeline_.add(timeline::GpuTotal{source_.total(total.compute), source_.total(total.nccl),
                                       source_.total(total.copies), device_row(total.device),
                                       source_.rank()});
    }
    import_streams();
    import_events_and_waits();
  }

 private:
  /// A device gets its row when it is first used, so that those that were only visible have none.
  RowId device_row(std::uint32_t ordinal) {
    if (ordinal == record::no_device) return no_row;
    if (const auto known = devices_.find(ordinal); known != devices_.end()) return known->second;
    timeline::Device row{.host = timeline_.intern(source_.info().host)};
    if (const record::Device* device = described_devices_[ordinal]) {
      row.memory = device->memory;
      row.bytes_per_second = device->bytes_per_second;
      row.uuid = source_.string(device->uuid);
      row.name = source_.string(device->name);
      row.multiprocessors = device->multiprocessors;
      row.compute_capability = device->compute_capability;
    }
    auto& by_uuid = catalogue_.devices_by_uuid;
    if (row.uuid == 0 || !by_uuid.contains(row.uuid)) by_uuid[row.uuid] = timeline_.add(row);
    return devices_[ordinal] = by_uuid[row.uuid];
  }

  [[nodiscard]] RowId call_row(Correlation correlation) const {
    const auto found = calls_.find(correlation);
    return found != calls_.end() ? found->second : no_row;
  }

  void import_calls() {
    std::vector<record::CudaCall> calls = source_.rows<record::CudaCall>();
    std::sort(calls.begin(), calls.end(), [](const auto& a, const auto& b) {
      return std::tie(a.thread, a.start, b.duration, a.api) <
             std::tie(b.thread, b.start, a.duration, b.api);
    });
    // The runtime calls the driver. Work belongs to the outer call, which is the program's.
    std::vector<const record::CudaCall*> open;
    RowId outermost = no_row;
    for (const record::CudaCall& call : calls) {
      while (!open.empty() && (open.back()->thread != call.thread ||
                               open.back()->start + open.back()->duration <= call.start)) {
        open.pop_back();
      }
      const StringId function = source_.string(call.function);
      const RowId row = timeline_.add(source_.timed(
          call, timeline::CudaCall{
                    .thread = call.thread,
                    .function = function,
                    .result = call.result,
                    .api = call.api,
                    .depth = static_cast<std::uint8_t>(std::min<std::size_t>(open.size(), 255)),
                    .blocking = record::always_blocks(timeline_.text(function))}));
      if (open.empty()) outermost = row;
      calls_.emplace(call.correlation, outermost);
      open.push_back(&call);
    }
  }

  template <class Row, class Record>
  Row on_gpu(const Record& record) {
    return source_.timed(record, Row{.call = call_row(record.correlation),
                                     .device = device_row(record.device),
                                     .graph_node = record.graph_node,
                                     .context = record.context,
                                     .stream = record.stream});
  }

  void import_kernel(const record::Kernel& kernel) {
    auto row = on_gpu<timeline::Kernel>(kernel);
    row.symbol = source_.string(kernel.name);
    StringId& name = catalogue_.names_by_symbol[row.symbol];
    if (name == 0) name = source_.demangled(kernel.name);
    row.name = name;
#define TCMPI_TAKE_OVER(Type, column, style) row.column = kernel.column;
    TCMPI_EACH(TCMPI_TAKE_OVER, TCMPI_LAUNCH_SHAPE_COLUMNS)
#undef TCMPI_TAKE_OVER
    timeline_.add(row);
  }

  void import_copy(const record::Copy& copy) {
    auto row = on_gpu<timeline::Copy>(copy);
    row.bytes = copy.bytes;
    row.kind = copy.kind;
    row.from_memory = copy.from_memory;
    row.to_memory = copy.to_memory;
    const bool within = copy.kind == CopyKind::device_to_device;
    const bool from_here = within || copy.kind == CopyKind::device_to_host;
    const bool to_here =
        within || copy.kind == CopyKind::host_to_device || copy.kind == CopyKind::memset;
    row.from_device = from_here ? row.device : device_row(copy.from_device);
    row.to_device = to_here ? row.device : device_row(copy.to_device);
    timeline_.add(row);
    if (row.call != no_row && blocks_its_call(copy)) {
      timeline_.rows<timeline::CudaCall>()[row.call].blocking = 1;
    }
  }

  void import_streams() {
    std::map<std::pair<std::uint32_t, std::uint32_t>, record::Stream> streams;
    std::unordered_map<std::uint32_t, RowId> devices_by_context;
    for (const record::Stream& stream : source_.rows<record::Stream>()) {
      streams[{stream.context, stream.stream}] = stream;
    }
    for (const record::Context& context : source_.rows<record::Context>()) {
      devices_by_context[context.context] = device_row(context.device);
      streams[{context.context, context.legacy_stream}] = {context.context, context.legacy_stream,
                                                           0, record::StreamKind::legacy};
    }
    for (const auto& [key, stream] : streams) {
      const RowId device = devices_by_context.try_emplace(stream.context, no_row).first->second;
      timeline_.add(timeline::Stream{device, source_.rank(), stream.context, stream.stream,
                                     stream.priority, stream.kind});
    }
  }

  /// A wait is for the event's latest recording, and correlation ids rise with the calls.
  void import_events_and_waits() {
    std::map<std::pair<std::uint32_t, Correlation>, RowId> recordings;
    for (const record::CudaEvent& event : source_.rows<record::CudaEvent>()) {
      recordings[{event.event, event.correlation}] = timeline_.add(timeline::CudaEvent{
          call_row(event.correlation), source_.rank(), event.context, event.stream, event.event});
    }
    for (const record::CudaWait& wait : source_.rows<record::CudaWait>()) {
      RowId recording = no_row;
      auto latest = recordings.upper_bound({wait.event, wait.correlation});
      const bool for_event = wait.kind == record::WaitKind::host_for_event ||
                             wait.kind == record::WaitKind::stream_for_event;
      if (for_event && latest != recordings.begin() && (--latest)->first.first == wait.event) {
        recording = latest->second;
      }
      timeline_.add(source_.timed(wait, timeline::CudaWait{.call = call_row(wait.correlation),
                                                           .cuda_event = recording,
                                                           .context = wait.context,
                                                           .stream = wait.stream,
                                                           .kind = wait.kind}));
    }
  }

  Source& source_;
  Catalogue& catalogue_;
  Timeline& timeline_;
  std::unordered_map<std::uint32_t, const record::Device*> described_devices_;
  std::unordered_map<std::uint32_t, RowId> devices_;
  std::unordered_map<Correlation, RowId> calls_;
};

}  // namespace

void import_cuda(std::vector<Source>& sources, Timeline& timeline) {
  Catalogue catalogue;
  for (Source& source : sources) RankImporter(source, catalogue, timeline).run();
}

}  // namespace tcmpi::assembly

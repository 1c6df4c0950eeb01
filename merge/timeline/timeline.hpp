#pragma once

#include <string>
#include <unordered_map>

#include "records/strings.hpp"
#include "timeline/device_rows.hpp"
#include "timeline/ending_rows.hpp"
#include "timeline/job_rows.hpp"
#include "timeline/nccl_rows.hpp"
#include "timeline/rows.hpp"

namespace tcmpi::timeline {

struct RunInfo {
  std::string run_id;
  std::string command;
  std::string launcher;
  std::string inputs;  ///< changes when the files that were merged do
  std::int64_t complete = 0;
  std::int64_t violations_before_alignment = 0;
  std::int64_t violations_after_alignment = 0;

  template <class Info, class Visit>
  static void for_each_field(Info& info, Visit visit) {
    visit("run_id", info.run_id);
    visit("command", info.command);
    visit("launcher", info.launcher);
    visit("inputs", info.inputs);
    visit("complete", info.complete);
    visit("violations_before_alignment", info.violations_before_alignment);
    visit("violations_after_alignment", info.violations_after_alignment);
  }
};

/// All ranks' events on one clock. Each table of timed rows is sorted by start, and each of
/// sampled rows by time.
class Timeline
    : public Tables<Process, ClockKnot, MpiCall, MpiPoll, Message, Collective, CollectivePart,
                    Communicator, Member, CudaCall, Kernel, Copy, CudaEvent, CudaWait, Stream,
                    Device, Range, Gap, Module, Warning, Site, OneSided, FileAccess, Pause,
                    ActivityTotal, TransferTotal, HostTotal, GpuTotal, SourceNote, NcclCommunicator,
                    NcclMember, NcclOperation, NcclPart, NcclTotal, Buffer, StagingCopy, CopyRoute,
                    MemoryUse, Migration, GpuMetric, GpuSensor, GpuPlace, GpuLink, RankEnd, Job,
                    Binding> {
 public:
  RunInfo info;
  Strings strings{""};

  [[nodiscard]] const std::string& text(StringId id) const { return text_of(strings, id); }
  StringId intern(const std::string& text);

  template <class Row>
  RowId add(const Row& row) {
    rows<Row>().push_back(row);
    return static_cast<RowId>(rows<Row>().size()) - 1;
  }

  [[nodiscard]] bool has_gpu_work() const {
    return !rows<Kernel>().empty() || !rows<GpuTotal>().empty();
  }

  /// `unused` where the rank has no such row.
  [[nodiscard]] SourceNote source(Rank rank, record::Source source) const;

  void warn(const std::string& message) { add(Warning{intern(message)}); }

  /// Calls `visit(reference, table)` for each column of each row that names a row of `table`.
  template <class Visit>
  void for_each_reference(Visit visit) {
    for (Message& row : rows<Message>()) {
      for (RowId* call :
           {&row.send_call, &row.send_end_call, &row.receive_call, &row.receive_end_call}) {
        visit(*call, rows<MpiCall>());
      }
      visit(row.communicator, rows<Communicator>());
    }
    for (CollectivePart& row : rows<CollectivePart>()) {
      visit(row.collective, rows<Collective>());
      visit(row.call, rows<MpiCall>());
      visit(row.end_call, rows<MpiCall>());
    }
    for (OneSided& row : rows<OneSided>()) {
      visit(row.call, rows<MpiCall>());
      visit(row.communicator, rows<Communicator>());
    }
    for (FileAccess& row : rows<FileAccess>()) {
      visit(row.call, rows<MpiCall>());
      visit(row.end_call, rows<MpiCall>());
    }
    for_each_table([&]<class Row>(std::vector<Row>& table) {
      for (Row& row : table) {
        if constexpr (requires { row.device; }) visit(row.device, rows<Device>());
        if constexpr (requires { row.from_device; }) {
          visit(row.from_device, rows<Device>());
          visit(row.to_device, rows<Device>());
        }
      }
    });
    for (Collective& row : rows<Collective>()) visit(row.communicator, rows<Communicator>());
    for (Member& row : rows<Member>()) visit(row.communicator, rows<Communicator>());
    for (Kernel& row : rows<Kernel>()) visit(row.call, rows<CudaCall>());
    for (Copy& row : rows<Copy>()) visit(row.call, rows<CudaCall>());
    for (CudaEvent& row : rows<CudaEvent>()) visit(row.call, rows<CudaCall>());
    for (CudaWait& row : rows<CudaWait>()) {
      visit(row.call, rows<CudaCall>());
      visit(row.cuda_event, rows<CudaEvent>());
    }
    for (NcclMember& row : rows<NcclMember>()) visit(row.communicator, rows<NcclCommunicator>());
    for (NcclOperation& row : rows<NcclOperation>()) {
      visit(row.communicator, rows<NcclCommunicator>());
    }
    for (NcclPart& row : rows<NcclPart>()) {
      visit(row.operation, rows<NcclOperation>());
      for (RowId* member : {&row.member, &row.peer}) visit(*member, rows<NcclMember>());
      visit(row.kernel, rows<Kernel>());
    }
    for (NcclTotal& row : rows<NcclTotal>()) {
      for (RowId* member : {&row.member, &row.peer}) visit(*member, rows<NcclMember>());
    }
    for (Buffer& row : rows<Buffer>()) {
      visit(row.message, rows<Message>());
      visit(row.collective_part, rows<CollectivePart>());
      visit(row.one_sided, rows<OneSided>());
      visit(row.staging, rows<Copy>());
    }
    for (StagingCopy& row : rows<StagingCopy>()) visit(row.copy, rows<Copy>());
    for (CopyRoute& row : rows<CopyRoute>()) visit(row.copy, rows<Copy>());
  }

  /// Whether every rank and row that a row names exists.
  [[nodiscard]] bool is_consistent();

 private:
  std::unordered_map<std::string, StringId> string_ids_;
};

}  // namespace tcmpi::timeline

#pragma once

#include <string>
#include <unordered_map>

#include "records/strings.hpp"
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

/// All ranks' events on one clock. Each table of timed rows is sorted by start.
class Timeline
    : public Tables<Process, ClockKnot, MpiCall, MpiPoll, Message, Collective, CollectivePart,
                    Communicator, Member, CudaCall, Kernel, Copy, CudaEvent, CudaWait, Stream,
                    Device, Range, Gap, Module, Warning, Site, OneSided, FileAccess, Pause,
                    ActivityTotal, TransferTotal, HostTotal, GpuTotal> {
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
    for (GpuTotal& row : rows<GpuTotal>()) visit(row.device, rows<Device>());
    for (Collective& row : rows<Collective>()) visit(row.communicator, rows<Communicator>());
    for (Member& row : rows<Member>()) visit(row.communicator, rows<Communicator>());
    for (Kernel& row : rows<Kernel>()) {
      visit(row.call, rows<CudaCall>());
      visit(row.device, rows<Device>());
    }
    for (Copy& row : rows<Copy>()) {
      visit(row.call, rows<CudaCall>());
      for (RowId* device : {&row.device, &row.from_device, &row.to_device}) {
        visit(*device, rows<Device>());
      }
    }
    for (CudaEvent& row : rows<CudaEvent>()) visit(row.call, rows<CudaCall>());
    for (CudaWait& row : rows<CudaWait>()) {
      visit(row.call, rows<CudaCall>());
      visit(row.cuda_event, rows<CudaEvent>());
    }
    for (Stream& row : rows<Stream>()) visit(row.device, rows<Device>());
  }

  /// Whether every rank and row that a row names exists.
  [[nodiscard]] bool is_consistent();

 private:
  std::unordered_map<std::string, StringId> string_ids_;
};

}  // namespace tcmpi::timeline

#include "status/status.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "status/findings.hpp"
#include "status/groups.hpp"
#include "status/wording.hpp"

namespace tcmpi::status {
namespace {

using tables::Table;
using tables::Unit;
using tables::Value;

Value text_or_nothing(const std::string& text) { return text.empty() ? Value() : Value(text); }

std::string verdict_without_findings(const Job& job, Nanos patience) {
  std::vector<int> in_long_calls;
  Nanos longest = 0;
  bool all_finished = true;
  bool any_seen = false;
  for (const Process& process : job.processes) {
    all_finished = all_finished && process.life == Life::finished;
    const record::ThreadState* thread = process.telling_thread();
    any_seen = any_seen || thread != nullptr;
    if (thread == nullptr || !is_in_a_call(*thread) || thread->lasted < patience) continue;
    in_long_calls.push_back(process.rank());
    longest = std::max(longest, thread->lasted);
  }
  if (all_finished) {
    return std::ssize(job.processes) == job.size ? "Every rank has finished."
                                                 : "Every rank that has a file has finished.";
  }
  if (!any_seen) return "No rank was seen in MPI or NCCL.";
  if (in_long_calls.empty()) {
    return fmt::format("No rank has been in one call for {}.", duration(patience));
  }
  return sentence(whereabouts(job, in_long_calls) + ", for up to " + duration(longest)) +
         " No rank is known to hold that up.";
}

Table job_table(const Job& job, const std::vector<Finding>& findings, Nanos patience) {
  Table table{.name = "job",
              .title = "",
              .layout = tables::Layout::record,
              .columns = {{"verdict", ""},
                          {"hang", ""},
                          {"live", ""},
                          {"ranks", ""},
                          {"ranks_present", ""},
                          {"warnings", ""}}};
  Hang hang = Hang::none;
  for (const Finding& finding : findings) hang = std::max(hang, finding.hang);
  table.add({findings.empty() ? verdict_without_findings(job, patience) : findings.front().message,
             name_of(hang), job.live, job.size, job.processes.size(), job.warnings});
  return table;
}

Table finding_table(const std::vector<Finding>& findings) {
  Table table{.name = "findings",
              .title = "",
              .columns = {{"id", ""},
                          {"hang", ""},
                          {"ranks", ""},
                          {"waiting", ""},
                          {"function", ""},
                          {"waited_ns", "", Unit::nanos},
                          {"message", ""}}};
  for (const Finding& finding : findings) {
    table.add({finding.id, name_of(finding.hang), finding.ranks, finding.waiting,
               text_or_nothing(finding.function), finding.waited, finding.message});
  }
  return table;
}

Table rank_table(const Job& job, const Waits& waits) {
  Table table{.name = "ranks",
              .title = "",
              .columns = {{"rank", ""},
                          {"host", ""},
                          {"pid", ""},
                          {"life", ""},
                          {"doing", ""},
                          {"function", ""},
                          {"lasted_ns", "", Unit::nanos},
                          {"waits_for", ""},
                          {"seen_ago_ns", "", Unit::nanos}}};
  for (const Process& process : job.processes) {
    const record::ThreadState* thread = process.telling_thread();
    const bool is_seen = thread != nullptr;
    const std::span<const Need> needs = waits.needs_of(process);
    table.add({process.rank(), process.info.host, process.info.pid, name_of(process.life),
               is_seen ? Value(name_of(thread->doing)) : Value(),
               is_seen ? text_or_nothing(process.text(thread->function)) : Value(),
               is_seen && thread->lasted >= 0 ? Value(thread->lasted) : Value(),
               needs.empty() ? Value() : Value(what_is_lacking(needs.front())), process.seen_ago});
  }
  return table;
}

}  // namespace

tables::Report examine(const Job& job, Nanos patience) {
  const Communicators communicators(job);
  const Waits waits(job, communicators, patience);
  const std::vector<Finding> findings = find_all(job, communicators, waits, patience);
  return {{job_table(job, findings, patience), finding_table(findings), group_table(job),
           rank_table(job, waits)}};
}

}  // namespace tcmpi::status

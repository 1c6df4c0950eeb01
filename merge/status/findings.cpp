#include "status/findings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "status/wording.hpp"

namespace tcmpi::status {
namespace {

using record::OperationKind;

constexpr std::size_t most_steps_to_name = 6;

class Finder {
 public:
  Finder(const Job& job, const Communicators& communicators, const Waits& waits, Nanos patience)
      : job_(job),
        communicators_(communicators),
        waits_(waits),
        patience_(patience),
        findings_(find_mismatches(job, communicators, patience)) {}

  std::vector<Finding> run() {
    add_endings();
    const std::size_t root_causes = findings_.size();
    add_deadlocks();
    add_absences();
    add_absence_from_start();
    add_missing_partners();
    // That a rank has gone past a collective is a better clue than the cycle that follows.
    const auto weight = [&](const Finding& finding) {
      const bool explains_cycle =
          finding.id == "not_arrived" &&
          std::ranges::any_of(finding.waiting, [&](int rank) { return in_cycles_.contains(rank); });
      return std::tuple(finding.hang, explains_cycle, finding.id == "deadlock",
                        std::ranges::none_of(finding.ranks, [&](int rank) { return waits(rank); }));
    };
    std::vector<std::pair<decltype(weight(findings_[0])), Finding>> weighed;
    for (std::size_t at = root_causes; at < findings_.size(); ++at) {
      const auto own = weight(findings_[at]);
      weighed.emplace_back(own, std::move(findings_[at]));
    }
    std::ranges::stable_sort(weighed, std::greater(), [](const auto& one) { return one.first; });
    findings_.resize(root_causes);
    for (auto& one : weighed) findings_.push_back(std::move(one.second));
    return std::move(findings_);
  }

 private:
  /// Whether it is itself held up by another rank.
  [[nodiscard]] bool waits(Rank rank) const {
    const Process* process = job_.find(rank);
    return process != nullptr && waits_.is_held(*process);
  }

  [[nodiscard]] static const std::string& call_of(const Need& need) {
    return need.process->text(need.thread->function);
  }

  void add_endings() {
    std::map<std::pair<std::string, std::string>, std::vector<int>> alike;
    for (const Process& process : job_.processes) {
      if (job_.is_gone(process) && process.life != Life::finished) {
        alike[{"ended", ending_of(process)}].push_back(process.rank());
      } else if (job_.is_stale(process)) {
        alike[{"silent",
               "stopped writing while other ranks go on: the node or its tcmpi is dead, "
               "or the file system is stalled"}]
            .push_back(process.rank());
      }
    }
    for (const auto& [kind, ranks] : alike) {
      findings_.push_back({.id = kind.first,
                           .ranks = ranks,
                           .message = sentence(name_ranks(ranks) + " " + kind.second)});
    }
  }

  static std::string doubt_about(const std::vector<const Need*>& steps, Hang hang) {
    const auto any = [&](auto has) { return std::ranges::any_of(steps, has); };
    if (hang == Hang::certain) return "";
    if (any([](const Need* need) { return need->thread->doing == record::Doing::polling; })) {
      return " A rank that polls may be at work between its polls.";
    }
    if (any([](const Need* need) { return need->communicator->is_nccl(); })) {
      return " That holds unless the GPU call waits for other work.";
    }
    if (any([](const Need* need) { return need->process->state().concurrent != 0; })) {
      return " That holds unless a further thread starts to use MPI.";
    }
    return " That holds unless a message that was not counted is on its way.";
  }

  void add_deadlocks() {
    for (const WaitGraph::Cycle& cycle : waits_.graph().cycles()) {
      std::vector<const Need*> steps;
      for (const WaitGraph::Node node : cycle.nodes) {
        if (const Need* need = waits_.need_at(node)) steps.push_back(need);
      }
      std::rotate(steps.begin(), std::ranges::min_element(steps, {}, &Need::process), steps.end());
      const bool is_sure = cycle.hang > Hang::unproven;
      Finding finding{.id = is_sure ? "deadlock" : "cycle", .hang = cycle.hang};
      std::string text = is_sure ? "deadlock: " : "ranks wait for each other: ";
      for (std::size_t at = 0; at < steps.size(); ++at) {
        const Need& need = *steps[at];
        finding.ranks.push_back(need.process->rank());
        finding.waited = std::min(finding.waited.value_or(INT64_MAX), need.waited);
        if (is_sure) in_cycles_.insert(need.process->rank());
        if (at == most_steps_to_name)
          text += fmt::format("; and so on round {} ranks", steps.size());
        if (at >= most_steps_to_name) continue;
        text +=
            (at > 0 ? "; " : "") + describe_step(need, *steps[(at + 1) % steps.size()]->process);
      }
      for (const WaitGraph::Node node : cycle.behind) {
        if (const Process* process = waits_.process_at(node)) {
          finding.waiting.push_back(process->rank());
        }
      }
      finding.waiting = tidy(finding.waiting);
      finding.message = sentence(text) + doubt_about(steps, cycle.hang);
      findings_.push_back(std::move(finding));
    }
  }

  static std::string describe_step(const Need& need, const Process& next) {
    std::string what = what_is_lacking(need);
    if (need.kind == OperationKind::collective) {
      what = name_ranks({next.rank()});
      if (need.collective != call_of(need)) what += " to come to " + collective_of(need);
    } else if (need.peer == any_rank) {
      what += ", and none can send one";
    }
    return fmt::format("rank {} waits in {} for {}", need.process->rank(), call_of(need), what);
  }

  /// For each communicator, at the first collective that any member waits in.
  void add_absences() {
    std::map<const Communicator*, std::vector<const Need*>> earliest;
    std::vector<const Communicator*> in_order;
    for (const Need& need : waits_.needs()) {
      if (need.kind != OperationKind::collective) continue;
      std::vector<const Need*>& needs = earliest[need.communicator];
      if (needs.empty()) in_order.push_back(need.communicator);
      if (!needs.empty() && need.sequence < needs.front()->sequence) needs.clear();
      if (needs.empty() || need.sequence == needs.front()->sequence) needs.push_back(&need);
    }
    for (const Communicator* communicator : in_order) {
      add_absence(*communicator, earliest[communicator]);
    }
  }

  void add_absence(const Communicator& communicator, const std::vector<const Need*>& needs) {
    Finding finding{.id = "not_arrived", .hang = Hang::unproven};
    const Need* named = needs.front();
    Hang ceiling = Hang::unproven;
    for (const Need* need : needs) {
      finding.waiting.push_back(need->process->rank());
      finding.waited = std::max(finding.waited.value_or(0), need->waited);
      ceiling = std::max(ceiling, need->ceiling);
      if (named->collective.empty()) named = need;
    }
    for (const Member& member : communicator.absent_from(named->sequence)) {
      const Process& process = *member.process;
      // Whatever keeps such a rank from MPI_Finalize has a finding of its own.
      if (&communicator == &communicators_.finalize() &&
          (waits(process.rank()) || job_.is_gone(process))) {
        continue;
      }
      finding.ranks.push_back(process.rank());
      const Hang own = waits_.graph().hang(waits_.node_as_partner(&process, communicator));
      finding.hang = std::max(finding.hang, job_.is_gone(process) ? own : std::min(own, ceiling));
    }
    if (finding.ranks.empty()) return;
    finding.ranks = tidy(finding.ranks);
    finding.waiting = tidy(finding.waiting);
    finding.function = named->collective;
    conclude_absence(finding, collective_of(*named));
  }

  void conclude_absence(Finding finding, const std::string& collective) {
    const std::string absent = finding.hang > Hang::unproven
                                   ? name_ranks(finding.ranks) + " never arrived"
                                   : ranks_that(finding.ranks, "has", "have") + " not arrived";
    finding.message =
        sentence(fmt::format("{} at {}, which {} called {} ago", absent, collective,
                             name_ranks(finding.waiting), duration(finding.waited.value_or(0)))) +
        " " + sentence(whereabouts(job_, finding.ranks));
    findings_.push_back(std::move(finding));
  }

  /// A process gets its file with its first call.
  void add_absence_from_start() {
    Finding finding{.id = "not_arrived", .hang = Hang::unproven, .function = "MPI_Init"};
    if (job_.has_every_file) finding.ranks = job_.ranks_without_file();
    for (const Process& process : job_.processes) {
      if (!process.is_starting_mpi()) {
        if (process.info.mpi_thread == 0) finding.ranks.push_back(process.rank());
      } else if (const Nanos lasted = process.telling_thread()->lasted; lasted >= patience_) {
        finding.waiting.push_back(process.rank());
        finding.waited = std::max(finding.waited.value_or(0), lasted);
      }
    }
    finding.ranks = tidy(finding.ranks);
    if (!finding.ranks.empty() && !finding.waiting.empty()) conclude_absence(finding, "MPI_Init");
  }

  /// Where a chain of waits for messages ends at a rank that does not wait, or has left MPI.
  void add_missing_partners() {
    std::map<std::tuple<Hang, std::string, std::string>, std::vector<const Need*>> alike;
    std::map<Rank, std::optional<std::string>> ends;
    for (const Need& need : waits_.needs()) {
      if (need.kind == OperationKind::collective || need.peer == any_rank) continue;
      const Process* peer = job_.find(need.peer);
      const bool has_left = peer != nullptr && job_.has_left_mpi(*peer);
      const auto [end, is_new] = ends.try_emplace(need.peer);
      if (is_new && (has_left || !waits(need.peer))) end->second = whereabouts(job_, peer);
      if (!end->second) continue;
      const Hang stuck = std::min(need.ceiling, waits_.graph().hang(waits_.node_of(*need.process)));
      const Hang hang = has_left ? std::max(stuck, Hang::unproven) : Hang::unproven;
      // Polling for what a running rank may send some day is how programs wait for a signal.
      if (!has_left && need.thread->doing == record::Doing::polling && !is_idle(peer)) continue;
      alike[{hang, call_of(need), end->second.value_or("")}].push_back(&need);
    }
    for (const auto& [key, needs] : alike) {
      Finding finding{.id = "no_partner", .hang = std::get<0>(key), .function = std::get<1>(key)};
      for (const Need* need : needs) {
        finding.ranks.push_back(need->peer);
        finding.waiting.push_back(need->process->rank());
        finding.waited = std::max(finding.waited.value_or(0), need->waited);
      }
      finding.ranks = tidy(finding.ranks);
      finding.waiting = tidy(finding.waiting);
      const std::string what =
          needs.size() == 1 ? what_is_lacking(*needs.front()) : name_ranks(finding.ranks);
      finding.message = sentence(fmt::format(
                            "{} waited {} in {} for {}", ranks_that(finding.waiting, "has", "have"),
                            duration(finding.waited.value_or(0)), finding.function, what)) +
                        " " + sentence(whereabouts(job_, finding.ranks));
      findings_.push_back(std::move(finding));
    }
  }

  /// Whether it has made no call for long.
  [[nodiscard]] bool is_idle(const Process* process) const {
    const record::ThreadState* thread = process != nullptr ? process->telling_thread() : nullptr;
    return thread != nullptr && thread->lasted >= patience_;
  }

  const Job& job_;
  const Communicators& communicators_;
  const Waits& waits_;
  Nanos patience_;
  std::vector<Finding> findings_;
  std::set<Rank> in_cycles_;
};

}  // namespace

std::vector<int> tidy(std::vector<int> ranks) {
  std::ranges::sort(ranks);
  ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
  return ranks;
}

std::vector<Finding> find_all(const Job& job, const Communicators& communicators,
                              const Waits& waits, Nanos patience) {
  return Finder(job, communicators, waits, patience).run();
}

}  // namespace tcmpi::status

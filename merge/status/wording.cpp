#include "status/wording.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "tables/units.hpp"

namespace tcmpi::status {
namespace {

using record::Doing;
using record::OperationKind;

constexpr std::size_t most_places_to_name = 4;

/// Empty where that is not known.
std::string position_of(const Process& process) {
  if (process.state().finished_mpi != 0) {
    const record::ThreadState* thread = process.telling_thread();
    if (thread == nullptr || !is_in_a_call(*thread)) return "past MPI_Finalize";
  }
  const record::ThreadState* thread = process.telling_thread();
  if (thread == nullptr) return "";
  const std::string& function = process.text(thread->function);
  const std::string name = function.empty() ? "a call whose name was lost" : function;
  switch (thread->doing) {
    case Doing::in_mpi:
    case Doing::in_gpu_call:
      return "in " + name;
    case Doing::polling:
      return "polling with " + name;
    case Doing::outside:
      return (process.info.mpi_thread != 0 ? "outside MPI after " : "outside NCCL after ") + name;
    default:
      return "going from call to call";
  }
}

}  // namespace

const char* name_of(Life life) {
  constexpr std::array names{"running", "silent", "killed", "stopped", "finished", "failed"};
  return names[static_cast<std::size_t>(life)];
}

const char* name_of(Hang hang) {
  constexpr std::array names{"none", "unproven", "likely", "certain"};
  return names[static_cast<std::size_t>(hang)];
}

const char* name_of(Doing doing) {
  constexpr std::array names{"outside", "in_mpi", "polling", "in_gpu_call", "busy"};
  return names[std::min<std::size_t>(static_cast<std::size_t>(doing), names.size() - 1)];
}

std::string name_of(const Communicator& communicator) {
  if (communicator.is_world()) return "MPI_COMM_WORLD";
  const char* kind = communicator.kind == record::GroupKind::window ? "a window" : "a communicator";
  return fmt::format("{} of {}", communicator.is_nccl() ? "an NCCL communicator" : kind,
                     counted(communicator.size, "rank"));
}

std::string ending_of(const Process& process) {
  const RankInfo& info = process.info;
  const record::ThreadState* thread = process.telling_thread();
  if (thread != nullptr && thread->needs == record::Needs::abort) {
    return fmt::format("called MPI_Abort with code {}", thread->code);
  }
  std::string text = "ended";
  if (info.ending == ending::signalled) text = fmt::format("died of signal {}", info.exit_code);
  if (info.ending == ending::exited) text = fmt::format("exited with status {}", info.exit_code);
  const std::string position = position_of(process);
  return position.empty() ? text : text + " " + position;
}

std::string whereabouts(const Job& job, const Process* process) {
  if (process == nullptr) return "without a file";
  if (process->life == Life::finished) return "finished";
  if (job.is_gone(*process)) return "gone (" + ending_of(*process) + ")";
  const std::string position = position_of(*process);
  if (job.is_stale(*process)) return position.empty() ? "silent" : "silent, last seen " + position;
  return position.empty() ? "in no call that tcmpi sees" : position;
}

std::string whereabouts(const Job& job, const std::vector<int>& ranks) {
  std::map<std::string, std::vector<int>> places;
  for (const int rank : ranks) places[whereabouts(job, job.find(rank))].push_back(rank);
  std::vector<std::pair<std::string, std::vector<int>>> in_order(places.begin(), places.end());
  std::ranges::sort(in_order, {}, [](const auto& place) { return place.second.front(); });
  std::string text;
  for (std::size_t at = 0; at < in_order.size(); ++at) {
    if (at == most_places_to_name) return text + ", and the others elsewhere";
    if (at > 0) text += at + 1 == in_order.size() ? ", and " : ", ";
    text += ranks_that(in_order[at].second, "is", "are") + " " + in_order[at].first;
  }
  return text;
}

std::string collective_of(const Need& need) {
  if (need.collective == "MPI_Finalize") return need.collective;
  return fmt::format("{}collective {} on {}", need.collective.empty() ? "" : need.collective + ", ",
                     need.sequence + 1, name_of(*need.communicator));
}

std::string what_is_lacking(const Need& need) {
  if (need.kind == OperationKind::collective) return "the others to come to " + collective_of(need);
  const std::string peer = need.peer == any_rank ? "any rank" : name_ranks({need.peer});
  const std::string tag = need.tag == record::any_tag ? "" : fmt::format(" with tag {}", need.tag);
  const std::string on = need.communicator->is_world() ? "" : " on " + name_of(*need.communicator);
  if (need.kind == OperationKind::send) {
    return fmt::format("{} to receive its message{}{}", peer, tag, on);
  }
  const std::string instead =
      need.other_tag ? fmt::format(" (which has sent one with tag {})", *need.other_tag) : "";
  return fmt::format("a message{}{} from {}{}", tag, on, peer, instead);
}

std::string ranks_that(const std::vector<int>& ranks, const char* singular, const char* plural) {
  return name_ranks(ranks) + " " + (ranks.size() == 1 ? singular : plural);
}

std::string duration(Nanos time) { return tables::format_time(static_cast<double>(time)); }

std::string sentence(std::string text) {
  if (!text.empty()) text.front() = static_cast<char>(std::toupper(text.front()));
  return text + ".";
}

}  // namespace tcmpi::status

#include "lifecycle.hpp"

#include "base/job.hpp"
#include "base/posix.hpp"
#include "base/text.hpp"
#include "clock_probes.hpp"
#include "communicators.hpp"
#include "ring/mailbox.hpp"
#include "roll_call.hpp"

namespace tcmpi::mpi {
namespace {

RollCall roll_call() { return RollCall(environment(ring::variable::roll_call)); }

/// Empty where every call of the program reaches the wrappers.
std::string describe_bypass() {
  for (const Function& function : all_functions()) {
    if (program_defines(function.name())) {
      return std::string("the program has its own ") + function.name() +
             ", and calls of such functions are not recorded";
    }
  }
  return "";
}

}  // namespace

void prepare_start() noexcept {
  collector::record_after_fork();
  ThreadRecorder* recorder = collector::recorder();
  if (recorder == nullptr || library_is_ours()) return;
  collector::guarded(*recorder, [&] {
    const Unnoticed unnoticed;
    const std::string reason = "the program's MPI is not Open MPI, so its calls are not recorded";
    recorder->note(record::Source::mpi, record::SourceState::unavailable, reason);
    if (job_place_from_environment().rank == 0) tell_user(reason);
  });
}

bool answer_roll_call(Call& call) noexcept {
  const Unnoticed unnoticed;
  bool answered = false;
  collector::guarded(call.recorder(), [&] {
    answered = roll_call().answer(job_place_from_environment().rank, clock_identity());
  });
  return answered;
}

void record_start(Call& call, bool answered_roll_call) {
  const Unnoticed unnoticed;
  int rank = 0;
  int size = 0;
  int threading = MPI_THREAD_MULTIPLE;
  pmpi.Comm_rank(pmpi.world, &rank);
  pmpi.Comm_size(pmpi.world, &size);
  pmpi.Query_thread(&threading);
  concurrent_threads = threading == MPI_THREAD_MULTIPLE;

  call.recorder().note(record::Source::mpi, record::SourceState::recording, describe_bypass());
  add_world(call);
  collector::record_modules(call.recorder());
  collector::declare_rank(rank, size);
  if (answered_roll_call && roll_call().agrees_to_probe(rank, size)) {
    probe_clocks_now_and_at_finalize(rank, size);
  }
}

}  // namespace tcmpi::mpi

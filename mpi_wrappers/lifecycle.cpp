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

}  // namespace

void prepare_start() noexcept {
  collector::record_after_fork();
  ThreadRecorder* recorder = collector::recorder();
  if (recorder == nullptr || library_is_ours()) return;
  collector::guarded(*recorder, [&] {
    const KeepErrno keep_errno;
    const std::string reason = "the program's MPI is not Open MPI, so its calls are not recorded";
    recorder->note(record::Source::mpi, record::SourceState::unavailable, reason);
    if (job_place_from_environment().rank == 0) tell_user(reason);
  });
}

bool answer_roll_call(Call& call) noexcept {
  const KeepErrno keep_errno;
  bool answered = false;
  collector::guarded(call.recorder(), [&] {
    answered = roll_call().answer(job_place_from_environment().rank, clock_identity());
  });
  return answered;
}

void record_start(Call& call, bool answered_roll_call) {
  const KeepErrno keep_errno;
  int rank = 0;
  int size = 0;
  int threading = MPI_THREAD_MULTIPLE;
  pmpi.Comm_rank(pmpi.world, &rank);
  pmpi.Comm_size(pmpi.world, &size);
  pmpi.Query_thread(&threading);
  concurrent_threads = threading == MPI_THREAD_MULTIPLE;

  call.recorder().note(record::Source::mpi, record::SourceState::recording);
  add_world(call);
  collector::record_modules(call.recorder());
  collector::declare_rank(rank, size);
  if (answered_roll_call && roll_call().agrees_to_probe(rank, size)) {
    probe_clocks_now_and_at_finalize(rank, size);
  }
}

}  // namespace tcmpi::mpi

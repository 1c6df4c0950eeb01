#include "bodies/lifecycle.hpp"

#include <strings.h>

#include <algorithm>
#include <cstring>

#include "base/dynamic_section.hpp"
#include "base/job.hpp"
#include "base/posix.hpp"
#include "bodies/clock_probes.hpp"
#include "bodies/communicators.hpp"
#include "bodies/groups.hpp"
#include "bodies/pauses.hpp"
#include "bodies/roll_call.hpp"
#include "collectors/core/holds.hpp"
#include "entry/choice.hpp"
#include "ring/mailbox.hpp"

namespace tcmpi::mpi {
namespace {

using record::Source;
using record::SourceState;

constexpr Nanos patience_before_abort = second;

RollCall roll_call() { return RollCall(environment(ring::variable::roll_call)); }

/// A Fortran name in lower or upper case, without the underscore that the wrappers have.
bool is_bare_fortran_name(const char* symbol) {
  if (strncasecmp(symbol, "mpi_", 4) != 0) return false;
  const auto names = function_names();
  return std::any_of(names.begin(), names.end(), [&](const char* name) {
    return strcasecmp(symbol, name) == 0 && std::strcmp(symbol, name) != 0;
  });
}

/// Empty where every call of the program reaches the wrappers.
std::string describe_bypass() {
  for (const char* name : function_names()) {
    if (program_defines(name)) {
      return std::string("the program has its own ") + name +
             ", and calls of such functions are not recorded";
    }
  }
  const std::string bare = find_import(is_bare_fortran_name);
  if (bare.empty()) return "";
  return "the program calls " + bare + ", and Fortran without underscores is not recorded";
}

/// Set where MPI is only a guest in a job of torchrun's.
std::atomic<bool> is_bystander{false};

/// Importing mpi4py makes each worker a world of its own, and frameworks do so to look for MPI.
bool stands_by(Call& call, const State& state) {
  const JobPlace job = job_place_from_environment();
  if (place_in_world(state).size > 1 || job.launcher != "torchrun" || job.size == 1 ||
      environment("TORCHELASTIC_RUN_ID").empty()) {
    return false;
  }
  coverage = Coverage::steering_only;
  if (!is_bystander.exchange(true)) {
    call.recorder().note(Source::mpi, SourceState::unused,
                         "the worker started an MPI of one rank, whose calls are not recorded");
  }
  return true;
}

WorldPlace announce_start(Call& call, State& state) {
  const WorldPlace place = place_in_world(state);
  state.own_rank = place.rank;
  show_library(call);
  if (collector::orders().traces(Source::mpi)) {
    call.recorder().note(Source::mpi, SourceState::recording, describe_bypass());
  } else {
    call.recorder().note(Source::mpi, SourceState::left_out);
  }
  collector::declare_rank(place.rank, place.size);
  return place;
}

}  // namespace

bool answer_roll_call(Call& call) noexcept {
  const Unnoticed unnoticed;
  bool answered = false;
  collector::guarded(call.recorder(), [&] {
    answered = roll_call().answer_within(collector::orders().io_timeout,
                                         job_place_from_environment().rank, clock_identity());
  });
  return answered;
}

void record_start(Call& call, bool answered_roll_call) {
  const Unnoticed unnoticed;
  int threading = MPI_THREAD_MULTIPLE;
  pmpi.Query_thread(&threading);
  WorldPlace place{};
  {
    const StateAccess state;
    concurrent_threads = threading == MPI_THREAD_MULTIPLE || !state->sessions.empty();
    if (stands_by(call, *state)) return;
    communicator(call, *state, pmpi.world);
    place = announce_start(call, *state);
  }
  if (answered_roll_call && roll_call().agrees_to_probe(place.rank, place.size)) {
    probe_clocks_now_and_at_finalize(place.rank, place.size);
  }
}

void record_session_start(Call& call, Word session) {
  const Unnoticed unnoticed;
  concurrent_threads = true;  // a session has a level of its own
  show_library(call);
  const StateAccess state;
  state->sessions.push_back(session);
  if (state->own_rank != no_rank || stands_by(call, *state)) return;
  call.record_even_in_pause();
  announce_start(call, *state);
}

void record_finish(Call& call, Word session) {
  const StateAccess state;
  std::erase(state->sessions, session);
  if (is_bystander || !state->sessions.empty() || world_is_up()) return;
  call.record_even_in_pause();
  if (state->behind) catch_up(call.recorder(), *state);
  const Unnoticed unnoticed;
  // Libraries may have been loaded since the start.
  std::string detail = collector::orders().traces(Source::mpi) ? describe_bypass() : "";
  if (call.is_nested()) {
    detail =
        "the program jumped out of an MPI call or finished inside one, so its times are not known";
  }
  call.recorder().note(Source::mpi, SourceState::finished, detail);
}

void prepare_abort(Call& call, int code) noexcept {
  call.record_even_in_pause();
  call.intend(ring::IntentKind::abort, 0, 0, code);
  collector::flush_to_parent(patience_before_abort);
}

/// The standard gives the levels 0, 1 and 2 these meanings. Other tools give others their own.
void obey_control(Call& call, int level) {
  if (level == 0 || level == 1) collector::set_paused_by_program(call.recorder(), level == 0);
  if (level == 2) collector::wake_parent();
}

}  // namespace tcmpi::mpi

#include "requests.hpp"

#include <algorithm>

namespace tcmpi::mpi {
namespace {

using record::Outcome;

record::MpiCompletion completion(Call& call, const Pending& pending, const MPI_Status& status) {
  int cancelled = 0;
  if (pending.cancel_requested) pmpi.Test_cancelled(&status, &cancelled);
  record::MpiCompletion row =
      completion_as_posted(call, pending, cancelled != 0 ? Outcome::cancelled : Outcome::done);
  if (cancelled == 0 && pending.post.direction == Direction::receive) {
    row.bytes = bytes_received(status);
    row.tag = status.MPI_TAG;
    if (pending.members) row.peer = pending.members->world_rank(status.MPI_SOURCE);
  }
  return row;
}

}  // namespace

record::MpiCompletion completion_as_posted(Call& call, const Pending& pending, Outcome outcome) {
  return {.operation = pending.post.operation,
          .call = call.id(),
          .bytes = pending.post.bytes,
          .peer = pending.post.peer,
          .tag = pending.post.tag,
          .outcome = outcome};
}

RequestBatch::RequestBatch(Call& call, int count, const MPI_Request* requests,
                           MPI_Status** statuses, int status_count) noexcept
    : call_(call), requests_(requests) {
  if (count <= 0 || requests == nullptr) return;
  collector::guarded(call.recorder(), [&] {
    handles_ = handle_storage_.reserve(count);
    std::copy_n(requests, count, handles_);
    if (concurrent_threads.load(std::memory_order_relaxed)) {
      snapshot_.resize(count);
      const StateAccess state;
      for (int index = 0; index < count; ++index) {
        if (const Pending* known = state->requests.find(requests[index])) snapshot_[index] = *known;
      }
    }
    if (statuses != nullptr && *statuses == MPI_STATUSES_IGNORE) {
      *statuses = status_storage_.reserve(status_count);
    }
    count_ = count;
  });
}

Pending RequestBatch::take(State& state, int index, bool keep_persistent) {
  Pending* known = state.requests.find(handles_[index]);
  const bool reused =
      !snapshot_.empty() &&
      (known == nullptr || known->post.operation != snapshot_[index].post.operation ||
       known->persistent != snapshot_[index].persistent);
  if (reused) return std::move(snapshot_[index]);
  if (known == nullptr) return {};
  if (known->persistent && keep_persistent) {
    Pending active = *known;
    known->post.operation = 0;
    known->cancel_requested = false;
    return active;
  }
  Pending pending = std::move(*known);
  state.requests.erase(handles_[index]);
  return pending;
}

void RequestBatch::completed(int index, const MPI_Status& status) noexcept {
  collector::guarded(call_.recorder(), [&] {
    const Pending pending = take(*StateAccess(), index, true);
    if (pending.post.operation != 0) call_.recorder().append(completion(call_, pending, status));
  });
}

void RequestBatch::started() noexcept {
  collector::guarded(call_.recorder(), [&] {
    const StateAccess state;
    for (int index = 0; index < count_; ++index) {
      Pending pending = take(*state, index, false);  // MPI may have replaced the handle
      if (pending.persistent) post(call_, *state, std::move(pending), &requests_[index]);
    }
  });
}

void RequestBatch::freed(const MPI_Status* last_status) noexcept {
  if (count_ == 0) return;
  collector::guarded(call_.recorder(), [&] {
    const Pending pending = take(*StateAccess(), 0, false);
    if (pending.post.operation == 0) return;
    call_.recorder().append(last_status != nullptr
                                ? completion(call_, pending, *last_status)
                                : completion_as_posted(call_, pending, Outcome::freed));
  });
}

void note_cancel(MPI_Request request) {
  const StateAccess state;
  if (Pending* known = state->requests.find(request)) known->cancel_requested = true;
}

bool finished_after_cancel(const MPI_Request* request, MPI_Status& status) noexcept {
  if (request == nullptr) return false;
  {
    const StateAccess state;
    const Pending* known = state->requests.find(*request);
    if (known == nullptr || !known->cancel_requested) return false;
  }
  int finished = 0;
  pmpi.Request_get_status(*request, &finished, &status);
  return finished != 0;
}

}  // namespace tcmpi::mpi

#include "bodies/requests.hpp"

#include "bodies/collectives.hpp"

namespace tcmpi::mpi {

MPI_Status* RequestBatch::prepare_unusual(int count, int status_count) noexcept {
  MPI_Status* spare = nullptr;
  collector::guarded(call_.recorder(), [&] {
    unusual_ = std::make_unique<Unusual>();
    if (count > few) {
      unusual_->handles.resize(count);
      unusual_->statuses.resize(std::max(status_count, 1));
      handles_ = unusual_->handles.data();
      show_many_requests(call_, {requests_, static_cast<std::size_t>(count)});
    }
    if (concurrent_threads.load(std::memory_order_relaxed)) {
      unusual_->snapshot.resize(count);
      const StateAccess state;
      for (int index = 0; index < count; ++index) {
        const Pending* known = state->requests.find(as_word(requests_[index]));
        if (known != nullptr) unusual_->snapshot[index] = *known;
      }
    }
    spare = count > few ? unusual_->statuses.data() : few_statuses_.data();
  });
  return spare;
}

bool RequestBatch::was_reused(int index, const Pending* known) const {
  if (unusual_->snapshot.empty()) return false;
  const Pending& before = unusual_->snapshot[index];
  return known == nullptr || known->post.operation != before.post.operation ||
         known->persistent != before.persistent ||
         (known->persistent && known->post != before.post);
}

void RequestBatch::started() {
  const StateAccess state;
  for (int index = 0; index < count_; ++index) {
    const Word handle = as_word(requests_[index]);
    Pending* pending = state->requests.find(handles_[index]);
    if (handle != handles_[index]) {  // MPI has replaced it
      const bool reused = unusual_ && was_reused(index, pending);
      if (!reused && pending == nullptr) continue;
      Pending moved = std::move(reused ? unusual_->snapshot[index] : *pending);
      if (!reused) state->requests.erase(handles_[index]);
      pending = &(state->requests.add(handle) = std::move(moved));
    }
    if (pending == nullptr || !pending->persistent) continue;
    if (pending->activity == Activity::collective) {
      start_round(call_, *state, *pending);
    } else {
      record_post(call_, *state, *pending);
      note_buffer(call_, pending->post, pending->attachment->buffers.out);
    }
    show_request(call_, requests_[index], pending->post.operation);
  }
}

void note_cancel(MPI_Request request) {
  const StateAccess state;
  if (Pending* known = state->requests.find(as_word(request))) known->cancel_requested = true;
}

bool finished_before_free(const MPI_Request* request, MPI_Status& status) noexcept {
  if (request == nullptr) return false;
  {
    const StateAccess state;
    const Pending* known = state->requests.find(as_word(*request));
    if (known == nullptr || known->post.operation == 0) return false;
    const bool receives =
        known->activity == Activity::message && known->post.direction == Direction::receive;
    if (!receives && !known->cancel_requested) return false;
  }
  int finished = 0;
  pmpi.Request_get_status(*request, &finished, &status);
  return finished != 0;
}

}  // namespace tcmpi::mpi

// The life of requests after their posting: starting, cancelling, completing and freeing.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "bodies/error_handlers.hpp"
#include "bodies/intents.hpp"
#include "bodies/operations.hpp"

namespace tcmpi::mpi {

/// Requests as they were before a call that may overwrite their handles.
class RequestBatch {
 public:
  /// Lends `status_count` statuses where the caller wants none.
  [[gnu::always_inline]] RequestBatch(Call& call, int count, const MPI_Request* requests,
                                      MPI_Status** statuses = nullptr,
                                      int status_count = 0) noexcept
      : call_(call), requests_(requests) {
    if (count <= 0 || requests == nullptr) return;
    MPI_Status* spare = few_statuses_.data();
    if (count > few || concurrent_threads.load(std::memory_order_relaxed)) [[unlikely]] {
      spare = prepare_unusual(count, status_count);
      if (spare == nullptr) return;
    }
    for (int index = 0; index < count; ++index) handles_[index] = as_word(requests[index]);
    // NOLINTNEXTLINE(*-int-to-ptr)
    if (statuses != nullptr && *statuses == MPI_STATUSES_IGNORE) *statuses = spare;
    count_ = count;
  }

  [[nodiscard]] int size() const { return count_; }

  /// For a call that waits or tests.
  [[gnu::always_inline]] void intend(ring::IntentKind kind) {
    auto& shown = call_.recorder().slot().requests;
    for (int index = 0; index < count_ && index < few; ++index)
      shown[index] = key_to_await(requests_[index]);
    call_.intend(kind, 0, count_, 0);
  }

  /// `status` is null for a request that is freed before its end.
  [[gnu::always_inline]] void ended(int index, const MPI_Status* status) noexcept {
    collector::guarded(call_.recorder(), [&]() TCMPI_INLINE {
      const StateAccess state;
      Pending* known = state->requests.find(handles_[index]);
      if (unusual_ && was_reused(index, known)) [[unlikely]] {
        return record_end(call_, *state, unusual_->snapshot[index], status);
      }
      if (known == nullptr) return;
      record_end(call_, *state, *known, status);
      if (!known->persistent || as_word(requests_[index]) != handles_[index]) {
        return state->requests.erase(handles_[index]);
      }
      known->post.operation = 0;
      known->cancel_requested = known->unrecorded = false;
    });
  }

  /// After a call that failed: ends the request if MPI has released it all the same.
  void ended_if_released(int index, const MPI_Status& status) noexcept {
    if (index >= 0 && index < count_ && as_word(requests_[index]) != handles_[index]) {
      ended(index, &status);
    }
  }

  void started();

 private:
  static constexpr int few = ring::requests_per_thread;

  struct Unusual {
    std::vector<Word> handles;
    std::vector<MPI_Status> statuses;
    /// Only with concurrent threads, of which one may be given a handle before this call returns.
    std::vector<Pending> snapshot;
  };

  /// Where statuses can be lent from; null where there is no memory.
  MPI_Status* prepare_unusual(int count, int status_count) noexcept;
  [[nodiscard]] bool was_reused(int index, const Pending* known) const;

  Call& call_;
  int count_ = 0;
  const MPI_Request* requests_;
  std::array<Word, few> few_handles_;
  std::array<MPI_Status, few> few_statuses_;
  Word* handles_ = few_handles_.data();
  std::unique_ptr<Unusual> unusual_;
};

enum class Blocking : bool { no, yes };

void note_cancel(MPI_Request request);

/// Noted first, because another thread's wait for the request may return before this call does.
template <class Run>
int cancel(Call& call, Run run, const MPI_Request* request) {
  if (request != nullptr) collector::guarded(call.recorder(), [&] { note_cancel(*request); });
  return call.returned(run());
}

/// Whether a receive, or a request that was cancelled, has finished; `status` then tells how.
bool finished_before_free(const MPI_Request* request, MPI_Status& status) noexcept;

template <class Run>
int start(Call& call, Run run, int count, const MPI_Request* requests) {
  RequestBatch batch(call, count, requests);
  return call.then(run(), [&] { batch.started(); });
}

template <class Run>
int free_request(Call& call, Run run, const MPI_Request* request) {
  RequestBatch batch(call, 1, request);
  MPI_Status status{};
  const bool finished = finished_before_free(request, status);
  return call.then(run(), [&] {
    if (batch.size() > 0) batch.ended(0, finished ? &status : nullptr);
  });
}

template <class Run>
[[gnu::always_inline]] inline int complete_all(Call& call, Run run, int count,
                                               const MPI_Request* requests, const int* flag,
                                               MPI_Status*& statuses) {
  RequestBatch batch(call, count, requests, &statuses, count);
  batch.intend(ring::IntentKind::all_requests);
  const int result = call.returned(run());
  const bool any_ended = call.has_failed() || flag == nullptr || *flag != 0;
  for (int index = 0; any_ended && index < batch.size(); ++index) {
    if (!call.has_failed()) {
      batch.ended(index, &statuses[index]);
    } else {
      batch.ended_if_released(index, statuses[index]);
    }
  }
  if (flag != nullptr) call.fold_if_uneventful();
  return result;
}

template <class Run>
int complete_any(Call& call, Run run, int count, const MPI_Request* requests, const int* index,
                 MPI_Status*& status, Blocking blocking) {
  RequestBatch batch(call, count, requests, &status, 1);
  batch.intend(ring::IntentKind::any_request);
  const int result = call.returned(run());
  if (batch.size() == 0 || index == nullptr) return result;
  if (call.has_failed()) {
    batch.ended_if_released(*index, *status);
  } else if (*index != MPI_UNDEFINED) {
    batch.ended(*index, status);
  }
  if (blocking == Blocking::no) call.fold_if_uneventful();
  return result;
}

template <class Run>
int complete_some(Call& call, Run run, int count, const MPI_Request* requests, const int* done,
                  const int* indices, MPI_Status*& statuses, Blocking blocking) {
  RequestBatch batch(call, count, requests, &statuses, count);
  batch.intend(ring::IntentKind::any_request);
  const int result = call.returned(run());
  if (call.has_failed() && class_of_error(error_of(result)) != MPI_ERR_IN_STATUS) return result;
  for (int position = 0; position < std::min(*done, batch.size()); ++position) {
    batch.ended(indices[position], &statuses[position]);
  }
  if (blocking == Blocking::no) call.fold_if_uneventful();
  return result;
}

}  // namespace tcmpi::mpi

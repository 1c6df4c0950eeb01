// The life of requests after their posting: starting, cancelling, completing and freeing.
#pragma once

#include <array>
#include <vector>

#include "call.hpp"
#include "messages.hpp"
#include "state.hpp"

namespace tcmpi::mpi {

inline bool finished_at_once(const MPI_Request* request) {
  return request == nullptr || *request == pmpi.finished_request;
}

record::MpiCompletion completion_as_posted(Call& call, const Pending& pending,
                                           record::Outcome outcome);

/// An array that allocates only where it is long. Its items start out uninitialised.
template <class Item>
class Scratch {
 public:
  Item* reserve(int count) {
    if (count <= static_cast<int>(few_.size())) return few_.data();
    many_.resize(count);
    return many_.data();
  }

 private:
  std::array<Item, 64> few_;
  std::vector<Item> many_;
};

/// Requests as they were before a call that may overwrite their handles.
class RequestBatch {
 public:
  /// Lends `status_count` statuses where the caller wants none.
  RequestBatch(Call& call, int count, const MPI_Request* requests, MPI_Status** statuses = nullptr,
               int status_count = 0) noexcept;

  [[nodiscard]] int size() const { return count_; }

  void completed(int index, const MPI_Status& status) noexcept;

  /// After a call that failed: completes the request if MPI has released it all the same.
  void completed_if_released(int index, const MPI_Status& status) noexcept {
    if (index >= 0 && index < count_ && requests_[index] != handles_[index]) {
      completed(index, status);
    }
  }

  void started() noexcept;

  /// `last_status` is that of a request which had finished by then, or null.
  void freed(const MPI_Status* last_status) noexcept;

 private:
  Pending take(State& state, int index, bool keep_persistent);

  Call& call_;
  int count_ = 0;
  const MPI_Request* requests_;
  MPI_Request* handles_ = nullptr;
  Scratch<MPI_Request> handle_storage_;
  Scratch<MPI_Status> status_storage_;
  /// Only with concurrent threads, of which one may be given a handle before this call returns.
  std::vector<Pending> snapshot_;
};

enum class Blocking : bool { no, yes };

void note_cancel(MPI_Request request);

/// Noted first, because another thread's wait for the request may return before this call does.
template <class Run>
int cancel(Call& call, Run run, const MPI_Request* request) {
  if (request != nullptr) collector::guarded(call.recorder(), [&] { note_cancel(*request); });
  return call.returned(run());
}

/// Whether a request that was cancelled has finished; `status` then tells if the cancel took.
bool finished_after_cancel(const MPI_Request* request, MPI_Status& status) noexcept;

template <class Run>
int start(Call& call, Run run, int count, const MPI_Request* requests) {
  RequestBatch batch(call, count, requests);
  return call.then(run(), [&] { batch.started(); });
}

template <class Run>
int free_request(Call& call, Run run, const MPI_Request* request) {
  RequestBatch batch(call, 1, request);
  MPI_Status status{};
  const bool finished = finished_after_cancel(request, status);
  return call.then(run(), [&] { batch.freed(finished ? &status : nullptr); });
}

template <class Run>
int complete_all(Call& call, Run run, int count, const MPI_Request* requests, const int* flag,
                 MPI_Status*& statuses) {
  RequestBatch batch(call, count, requests, &statuses, count);
  const int result = call.returned(run());
  const bool any_ended = result != MPI_SUCCESS || flag == nullptr || *flag != 0;
  for (int index = 0; any_ended && index < batch.size(); ++index) {
    if (result == MPI_SUCCESS) {
      batch.completed(index, statuses[index]);
    } else {
      batch.completed_if_released(index, statuses[index]);
    }
  }
  if (flag != nullptr) call.fold_if_uneventful();
  return result;
}

template <class Run>
int complete_any(Call& call, Run run, int count, const MPI_Request* requests, const int* index,
                 MPI_Status*& status, Blocking blocking) {
  RequestBatch batch(call, count, requests, &status, 1);
  const int result = call.returned(run());
  if (batch.size() == 0 || index == nullptr) return result;
  if (result != MPI_SUCCESS) {
    batch.completed_if_released(*index, *status);
  } else if (*index != MPI_UNDEFINED) {
    batch.completed(*index, *status);
  }
  if (blocking == Blocking::no) call.fold_if_uneventful();
  return result;
}

template <class Run>
int complete_some(Call& call, Run run, int count, const MPI_Request* requests, const int* done,
                  const int* indices, MPI_Status*& statuses, Blocking blocking) {
  RequestBatch batch(call, count, requests, &statuses, count);
  const int result = call.returned(run());
  if (result != MPI_SUCCESS && result != MPI_ERR_IN_STATUS) return result;
  for (int position = 0; position < std::min(*done, batch.size()); ++position) {
    batch.completed(indices[position], statuses[position]);
  }
  if (blocking == Blocking::no) call.fold_if_uneventful();
  return result;
}

}  // namespace tcmpi::mpi

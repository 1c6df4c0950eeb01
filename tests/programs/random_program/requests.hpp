// Requests stay open for a while, and are completed in any order by any form of Wait or Test.
#pragma once

#include <algorithm>
#include <functional>
#include <thread>

#include "ledger.hpp"

struct OpenRequest {
  MPI_Request handle = MPI_REQUEST_NULL;
  std::function<void()> when_done = [] {};
  MPI_Comm collective_on = MPI_COMM_NULL;
};

inline std::vector<OpenRequest> open_requests;

/// Makes one call of the `form`-th kind, and returns the indices of the requests that it completed.
inline std::vector<int> try_to_complete(int form, std::vector<MPI_Request>& handles, bool ignore) {
  const int count = static_cast<int>(handles.size());
  std::vector<int> open;
  for (int i = 0; i < count; ++i) {
    if (handles[i] != MPI_REQUEST_NULL) open.push_back(i);
  }
  std::vector<MPI_Status> room(count);
  MPI_Status* const status = ignore ? MPI_STATUS_IGNORE : room.data();
  MPI_Status* const statuses = ignore ? MPI_STATUSES_IGNORE : room.data();
  MPI_Request* const all = handles.data();
  int flag = 1;
  int done = 1;
  std::vector<int> indices = open;
  indices.resize(count);
  int* const index = indices.data();
  if (form == 0) COUNTED(MPI_Wait).without_pause(all + open[0], status);
  if (form == 1) COUNTED(MPI_Test).without_pause(all + open[0], &flag, status);
  if (form == 2) COUNTED(MPI_Waitall).without_pause(count, all, statuses);
  if (form == 3) COUNTED(MPI_Testall).without_pause(count, all, &flag, statuses);
  if (form == 4) COUNTED(MPI_Waitany).without_pause(count, all, index, status);
  if (form == 5) COUNTED(MPI_Testany).without_pause(count, all, index, &flag, status);
  if (form == 6) COUNTED(MPI_Waitsome).without_pause(count, all, &done, index, statuses);
  if (form == 7) COUNTED(MPI_Testsome).without_pause(count, all, &done, index, statuses);
  if (form == 2 || form == 3) done = static_cast<int>(open.size());
  indices.resize(flag != 0 ? done : 0);
  return indices;
}

inline void complete(std::vector<OpenRequest> batch) {
  const int form = own.below(8);
  const bool ignore_statuses = own.one_in(2);
  std::size_t left = batch.size();
  batch.insert(batch.begin() + own.below(batch.size() + 1), OpenRequest{});
  std::vector<MPI_Request> handles(batch.size());
  std::ranges::transform(batch, handles.begin(), &OpenRequest::handle);
  maybe_pause_or_resume();
  while (left > 0) {
    const std::vector<int> done = try_to_complete(form, handles, ignore_statuses);
    // MPI leaves the handle of a persistent request as it is.
    for (const int index : done) handles[index] = MPI_REQUEST_NULL;
    left -= done.size();
    if (done.empty()) std::this_thread::yield();
  }
  for (const OpenRequest& request : batch) request.when_done();
}

inline void complete_from(std::vector<OpenRequest>::iterator first) {
  std::vector<OpenRequest> batch(first, open_requests.end());
  open_requests.erase(first, open_requests.end());
  complete(std::move(batch));
}

inline void complete_some() {
  own.shuffle(open_requests);
  complete_from(open_requests.begin() + own.below(open_requests.size()));
}

inline void complete_collectives_on(MPI_Comm comm) {
  const auto elsewhere = [comm](const OpenRequest& open) { return open.collective_on != comm; };
  complete_from(std::partition(open_requests.begin(), open_requests.end(), elsewhere));
}

// What each collective moves. An argument that MPI ignores on this rank may be garbage, so a
// buffer is only measured where it counts.
#pragma once

#include "call.hpp"

namespace tcmpi::mpi {

/// A buffer with a part for each peer: all alike, or with counts, or with counts and types.
class Parts {
 public:
  Parts(int count, MPI_Datatype type) : count_(count), type_(type) {}
  Parts(const int* counts, MPI_Datatype type) : counts_(counts), type_(type) {}
  Parts(const int* counts, const MPI_Datatype* types) : counts_(counts), types_(types) {}

  [[nodiscard]] std::int64_t bytes(int part = 0) const;
  [[nodiscard]] std::int64_t total_bytes(int parts) const;
  [[nodiscard]] bool none_empty(int parts) const;
  [[nodiscard]] bool all_alike() const { return counts_ == nullptr; }

 private:
  int count_ = 0;
  const int* counts_ = nullptr;
  MPI_Datatype type_{};
  const MPI_Datatype* types_ = nullptr;
};

using Request = const MPI_Request*;

void collective_without_data(Call& call, MPI_Comm comm, Request request);
void barrier(Call& call, MPI_Comm comm, Request request);
void broadcast(Call& call, Parts data, int root, MPI_Comm comm, Request request);
void reduce(Call& call, Parts data, int root, MPI_Comm comm, Request request);
void all_reduce(Call& call, Parts data, MPI_Comm comm, Request request);
void scan(Call& call, Parts data, MPI_Comm comm, Request request);
void reduce_scatter(Call& call, Parts data, MPI_Comm comm, Request request);
void gather(Call& call, const void* out_buffer, Parts out, Parts in, int root, MPI_Comm comm,
            Request request);
void scatter(Call& call, Parts out, const void* in_buffer, Parts in, int root, MPI_Comm comm,
             Request request);
void all_gather(Call& call, const void* out_buffer, Parts out, Parts in, MPI_Comm comm,
                Request request);
void all_to_all(Call& call, const void* out_buffer, Parts out, Parts in, MPI_Comm comm,
                Request request);

}  // namespace tcmpi::mpi

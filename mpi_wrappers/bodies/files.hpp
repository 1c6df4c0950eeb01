// MPI-IO. A write has the bytes that it was given, and a read those that its status reports, which
// are fewer at the file's end.
#pragma once

#include "bodies/state.hpp"
#include "entry/call.hpp"

namespace tcmpi::mpi {

using record::Access;

void open_file(Call& call, MPI_Comm comm, const char* name, MPI_File made);

/// `request` is null where the call blocks.
void access_file(Call& call, Access access, MPI_File file, Amount amount,
                 const MPI_Request* request);

void begin_split_access(Call& call, Access access, MPI_File file, Amount amount);

void record_read(Call& call, MPI_File file, const MPI_Status& status);
void record_split_end(Call& call, MPI_File file, const MPI_Status& status);

template <class Run>
int read_file(Call& call, Run run, MPI_File file, MPI_Status*& status) {
  StatusLoan loan(status);  // NOLINT(misc-const-correctness): MPI writes into it
  return call.then(run(), [&] { record_read(call, file, *status); });
}

template <class Run>
int end_split_access(Call& call, Run run, MPI_File file, MPI_Status*& status) {
  StatusLoan loan(status);  // NOLINT(misc-const-correctness): MPI writes into it
  return call.then(run(), [&] { record_split_end(call, file, *status); });
}

/// Forgotten first, as another thread may have the handle by the time that the call returns.
template <class Run>
int close_file(Call& call, Run run, const MPI_File* file) {
  if (file != nullptr) {
    collector::guarded(call.recorder(), [&] { StateAccess()->files.erase(as_word(*file)); });
  }
  return call.returned(run());
}

}  // namespace tcmpi::mpi

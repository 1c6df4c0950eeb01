// The program's MPI library, found at run time. The bodies are built with one MPI's header and
// serve every library of its ABI, so they are linked with none.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <span>
#include <type_traits>

#include "entry/function.hpp"
#include "entry/symbols.hpp"

namespace tcmpi::mpi {

/// What the tool itself calls, below any other PMPI tool.
// NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses): MPI's own names
// clang-format off
#define TCMPI_PMPI_FUNCTIONS(X)                                                           \
  X(Allgather) X(Barrier) X(Cart_shift) X(Cartdim_get) X(Comm_create_keyval) X(Comm_dup)  \
  X(Comm_free) X(Comm_group) X(Comm_rank) X(Comm_remote_group) X(Comm_set_attr)           \
  X(Comm_size) X(Comm_test_inter) X(Dist_graph_neighbors) X(Dist_graph_neighbors_count)   \
  X(Error_class) X(Finalized) X(Get_elements_x) X(Graph_neighbors_count) X(Group_free)    \
  X(Group_rank) X(Group_size) X(Group_translate_ranks) X(Initialized) X(Query_thread)     \
  X(Recv) X(Request_get_status) X(Send) X(Test_cancelled) X(Topo_test) X(Type_size_x)     \
  X(Type_get_envelope) X(Win_get_group)
// clang-format on

struct Library {
#define TCMPI_MEMBER(name) decltype(&PMPI_##name) name;
  TCMPI_PMPI_FUNCTIONS(TCMPI_MEMBER)
#undef TCMPI_MEMBER
  // NOLINTEND(readability-identifier-naming,bugprone-macro-parentheses)

  MPI_Comm world;
  MPI_Comm self;
  MPI_Comm no_communicator;
  MPI_Datatype byte;
  MPI_Datatype no_type;
  MPI_Op no_op;
  MPI_Request no_request;
  MPI_Request finished_request;  ///< only in Open MPI
};

[[gnu::visibility("hidden")]] extern Library pmpi;

/// Whether several threads may be in MPI at once.
inline std::atomic<bool> concurrent_threads{true};

std::span<const Body> all_bodies();

/// Handles are pointers in some MPIs and integers in others. None that is valid gives 0.
template <class Handle>
Word as_word(Handle handle) {
  if constexpr (std::is_pointer_v<Handle>) {
    return reinterpret_cast<Word>(handle);
  } else {
    return static_cast<std::make_unsigned_t<Handle>>(handle);
  }
}

/// For MPICH, whose handles say so in their top two bits.
template <class Handle>
bool is_built_in(Handle handle) {
  return as_word(handle) >> 30 == 1;
}

/// Operations that finish as they are posted all get the same few handles.
inline bool finished_at_once(const MPI_Request* request) {
#if defined(OPEN_MPI)
  return request == nullptr || *request == pmpi.finished_request;
#elif defined(MPICH_VERSION) && !defined(MPI_ABI_VERSION)
  return request == nullptr || is_built_in(*request);
#else
  return request == nullptr;
#endif
}

/// The fields are part of each ABI, and reading them saves a call for every message.
template <class Status>
std::int64_t bytes_received(const Status& status) {
  if constexpr (requires { status._ucount; }) {
    return static_cast<std::int64_t>(status._ucount);
  } else if constexpr (requires { status.count_hi_and_cancelled; }) {
    const std::int64_t high = static_cast<unsigned>(status.count_hi_and_cancelled) >> 1;
    return high << 32 | static_cast<unsigned>(status.count_lo);
  } else {
    MPI_Count bytes = 0;
    pmpi.Get_elements_x(&status, pmpi.byte, &bytes);
    return bytes;
  }
}

int class_of_error(int result);

/// Lends a status to a call whose caller wants none: the true source, tag and size are in it.
class StatusLoan {
 public:
  explicit StatusLoan(MPI_Status*& argument) {
    if (argument == MPI_STATUS_IGNORE) argument = &own_;  // NOLINT(*-int-to-ptr)
  }

 private:
  MPI_Status own_{};
};

}  // namespace tcmpi::mpi

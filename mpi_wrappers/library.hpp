// The program's MPI library, found at run time. The wrappers are preloaded into every process of
// the job, shells too, so they may refer to no MPI symbol: not even to MPI_COMM_WORLD.
#pragma once

#include <mpi.h>

#include <atomic>
#include <cstdint>

#ifndef OPEN_MPI
#error "tcmpi's wrappers need Open MPI's mpi.h; point MPI_C_COMPILER at its mpicc"
#endif

namespace tcmpi::mpi {

/// The definition of `name` that the program would have used without tcmpi, or null.
void* find_next_symbol(const char* name) noexcept;

/// Whether the executable has its own `name`, whose calls then never reach the wrapper.
bool program_defines(const char* name) noexcept;

/// What the tool itself calls, below any other PMPI tool.
// NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses): MPI's own names
// clang-format off
#define TCMPI_PMPI_FUNCTIONS(X)                                          \
  X(Allgather) X(Barrier) X(Comm_create_keyval) X(Comm_dup)              \
  X(Comm_free) X(Comm_group) X(Comm_rank) X(Comm_remote_group)           \
  X(Comm_set_attr) X(Comm_size) X(Comm_test_inter) X(Error_class)        \
  X(Get_count) X(Get_elements_x) X(Group_free) X(Group_size)             \
  X(Group_translate_ranks) X(Query_thread) X(Recv) X(Request_get_status) \
  X(Send) X(Test_cancelled) X(Type_size_x)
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
  MPI_Request finished_request;  ///< shared by all operations that finished as they were posted
};

extern Library pmpi;

enum class Abi : std::uint8_t { unknown, ours, foreign };
extern std::atomic<Abi> abi;

/// Looks at the MPI that is loaded, and fills in `pmpi` where it is the kind this was built for.
Abi identify_library() noexcept;

inline bool library_is_ours() noexcept {
  const Abi known = abi.load(std::memory_order_acquire);
  return (known == Abi::unknown ? identify_library() : known) == Abi::ours;
}

/// The size of `count` items. A type that goes with no items may be garbage, and is not touched.
inline std::int64_t bytes_of(std::int64_t count, MPI_Datatype type) {
  MPI_Count size = 0;
  if (count > 0) pmpi.Type_size_x(type, &size);
  return count * size;
}

std::int64_t bytes_received(const MPI_Status& status);

/// Whether a receive that returned `result` has used up a message.
bool consumed_message(int result);

}  // namespace tcmpi::mpi

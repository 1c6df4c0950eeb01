#include "bodies/library.hpp"

#include "entry/choice.hpp"

namespace tcmpi::mpi {

Library pmpi{};

namespace {

template <class Pointer>
bool bind(Pointer& pointer, const char* name) {
  pointer = reinterpret_cast<Pointer>(find_symbol(name));
  return pointer != nullptr;
}

bool bind_constants() {
#ifdef OPEN_MPI
  return bind(pmpi.world, "ompi_mpi_comm_world") && bind(pmpi.self, "ompi_mpi_comm_self") &&
         bind(pmpi.no_communicator, "ompi_mpi_comm_null") && bind(pmpi.byte, "ompi_mpi_byte") &&
         bind(pmpi.no_type, "ompi_mpi_datatype_null") && bind(pmpi.no_op, "ompi_mpi_op_no_op") &&
         bind(pmpi.no_request, "ompi_request_null") &&
         bind(pmpi.finished_request, "ompi_request_empty");
#else
  pmpi.world = MPI_COMM_WORLD;
  pmpi.self = MPI_COMM_SELF;
  pmpi.no_communicator = MPI_COMM_NULL;
  pmpi.byte = MPI_BYTE;
  pmpi.no_type = MPI_DATATYPE_NULL;
  pmpi.no_request = MPI_REQUEST_NULL;
  pmpi.no_op = MPI_NO_OP;
  return true;
#endif
}

bool bind_library() {
  bool found = bind_constants();
#define TCMPI_BIND(name) found = found && bind(pmpi.name, "PMPI_" #name);
  TCMPI_PMPI_FUNCTIONS(TCMPI_BIND)
#undef TCMPI_BIND
  return found;
}

}  // namespace

int class_of_error(int result) {
  int kind = MPI_SUCCESS;
  pmpi.Error_class(result, &kind);
  return kind;
}

}  // namespace tcmpi::mpi

void tcmpi_find_bodies(std::span<const tcmpi::Body>* bodies) {
  if (tcmpi::mpi::bind_library()) *bodies = tcmpi::mpi::all_bodies();
}

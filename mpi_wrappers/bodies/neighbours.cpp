#include "bodies/neighbours.hpp"

namespace tcmpi::mpi {
namespace {

std::vector<bool> real_ones(const std::vector<int>& ranks, int count) {
  std::vector<bool> real(count);
  for (int place = 0; place < count; ++place) real[place] = ranks[place] != MPI_PROC_NULL;
  return real;
}

Neighbours in_grid(MPI_Comm comm) {
  int dimensions = 0;
  pmpi.Cartdim_get(comm, &dimensions);
  std::vector<int> ranks(2 * dimensions);
  for (int dimension = 0; dimension < dimensions; ++dimension) {
    pmpi.Cart_shift(comm, dimension, 1, &ranks[2 * dimension], &ranks[2 * dimension + 1]);
  }
  const std::vector<bool> real = real_ones(ranks, 2 * dimensions);
  return {real, real};
}

Neighbours in_graph(MPI_Comm comm) {
  int rank = 0;
  int count = 0;
  pmpi.Comm_rank(comm, &rank);
  pmpi.Graph_neighbors_count(comm, rank, &count);
  return {std::vector(count, true), std::vector(count, true)};
}

Neighbours in_distributed_graph(MPI_Comm comm) {
  int in = 0;
  int out = 0;
  int weighted = 0;
  pmpi.Dist_graph_neighbors_count(comm, &in, &out, &weighted);
  // One more, since MPI refuses a null pointer even for no neighbours.
  std::vector<int> sources(in + 1);
  std::vector<int> destinations(out + 1);
  std::vector<int> weights(in + out + 2);
  pmpi.Dist_graph_neighbors(comm, in, sources.data(), weights.data(), out, destinations.data(),
                            &weights[in + 1]);
  return {real_ones(sources, in), real_ones(destinations, out)};
}

}  // namespace

Neighbours neighbours_in(MPI_Comm comm) {
  int topology = MPI_UNDEFINED;
  pmpi.Topo_test(comm, &topology);
  if (topology == MPI_CART) return in_grid(comm);
  if (topology == MPI_GRAPH) return in_graph(comm);
  return topology == MPI_DIST_GRAPH ? in_distributed_graph(comm) : Neighbours{};
}

}  // namespace tcmpi::mpi

// Collective steps. Each says how many integers this rank's buffers give and get.
#pragma once

#include "communicators.hpp"
#include "requests.hpp"

/// One collective on a communicator to which this rank belongs.
class Collective {
 public:
  explicit Collective(const Communicator& comm)
      : comm_(comm.handle), size_(comm.size()), me_(comm.address(rank)) {
    for (int i = 0; i < size_; ++i) {
      places_[i] = total_;
      counts_[i] = plan.below(most);
      total_ += counts_[i];
    }
  }

  void barrier() const { run(COUNTED(MPI_Barrier), COUNTED(MPI_Ibarrier), {0, 0}); }

  void broadcast() const {
    run(COUNTED(MPI_Bcast), COUNTED(MPI_Ibcast), {at_root(count_), count_ - at_root(count_)}, in_,
        count_, MPI_INT, root_);
  }

  void reduce() const {
    run(COUNTED(MPI_Reduce), COUNTED(MPI_Ireduce), {count_, at_root(count_)}, out_, in_, count_,
        MPI_INT, MPI_SUM, root_);
  }

  void all_reduce() const {
    run(COUNTED(MPI_Allreduce), COUNTED(MPI_Iallreduce), {count_, count_}, out_or_in_place(), in_,
        count_, MPI_INT, MPI_SUM);
  }

  void gather() const {
    run(COUNTED(MPI_Gatherv), COUNTED(MPI_Igatherv), {counts_[me_], at_root(total_)}, out_,
        counts_[me_], MPI_INT, in_, counts_, places_, MPI_INT, root_);
  }

  void scatter() const {
    run(COUNTED(MPI_Scatterv), COUNTED(MPI_Iscatterv), {at_root(total_), counts_[me_]}, out_,
        counts_, places_, MPI_INT, in_, counts_[me_], MPI_INT, root_);
  }

  void all_gather() const {
    run(COUNTED(MPI_Allgatherv), COUNTED(MPI_Iallgatherv), {counts_[me_], total_},
        out_or_in_place(), counts_[me_], MPI_INT, in_, counts_, places_, MPI_INT);
  }

  void reduce_scatter() const {
    run(COUNTED(MPI_Reduce_scatter), COUNTED(MPI_Ireduce_scatter), {total_, counts_[me_]}, out_,
        in_, counts_, MPI_INT, MPI_SUM);
  }

  /// Each rank gets its own count from every rank.
  void all_to_all() const {
    run(COUNTED(MPI_Alltoallv), COUNTED(MPI_Ialltoallv), {total_, size_ * counts_[me_]}, out_,
        counts_, places_, MPI_INT, in_, integers(size_, counts_[me_]), multiples_of(most), MPI_INT);
  }

  /// The same, but the odd ranks get pairs.
  void all_to_all_with_types() const {
    static std::deque<std::vector<MPI_Datatype>> kept;
    auto& out_types = kept.emplace_back();
    int sent = 0;
    for (int i = 0; i < size_; ++i) {
      out_types.push_back(i % 2 == 1 ? MPI_2INT : MPI_INT);
      sent += counts_[i] * (1 + i % 2);
    }
    const auto& in_types = kept.emplace_back(size_, out_types[me_]);
    const int* const offsets = multiples_of(bytes_of(2 * most));
    run(COUNTED(MPI_Alltoallw), COUNTED(MPI_Ialltoallw),
        {sent, size_ * counts_[me_] * (1 + me_ % 2)}, out_, counts_, offsets, out_types.data(), in_,
        integers(size_, counts_[me_]), offsets, in_types.data());
  }

  void with_neighbours(int neighbours) const {
    const int moved = neighbours * count_;
    run(COUNTED(MPI_Neighbor_alltoall), COUNTED(MPI_Ineighbor_alltoall), {moved, moved}, out_,
        count_, MPI_INT, in_, count_, MPI_INT);
  }

 private:
  static constexpr int most = 8;

  struct Volume {
    int sent;
    int received;
  };

  void run(auto blocking, auto non_blocking, Volume volume, auto... arguments) const {
    note_collective(blocks_ ? blocking.name : non_blocking.name, volume.sent, volume.received);
    if (blocks_) return blocking(arguments..., comm_);
    MPI_Request request = MPI_REQUEST_NULL;
    non_blocking(arguments..., comm_, &request);
    open_requests.push_back({.handle = request, .collective_on = comm_});
  }

  [[nodiscard]] int at_root(int count) const { return me_ == root_ ? count : 0; }

  [[nodiscard]] const void* out_or_in_place() const {
    return in_place_ ? MPI_IN_PLACE : out_;  // NOLINT(*-int-to-ptr)
  }

  [[nodiscard]] const int* multiples_of(int stride) const {
    int* const multiples = integers(size_);
    for (int i = 0; i < size_; ++i) multiples[i] = i * stride;
    return multiples;
  }

  MPI_Comm comm_;
  int size_;
  int me_;
  bool blocks_ = plan.one_in(2);
  bool in_place_ = plan.one_in(2);
  int root_ = plan.below(size_);
  int count_ = plan.below(most);
  int total_ = 0;
  int* counts_ = integers(size_);
  int* places_ = integers(size_);
  int* out_ = integers(2 * most * size_);
  int* in_ = integers(2 * most * size_);
};

inline void any_collective() {
  constexpr std::array kinds{&Collective::barrier,    &Collective::broadcast,
                             &Collective::reduce,     &Collective::all_reduce,
                             &Collective::gather,     &Collective::scatter,
                             &Collective::all_gather, &Collective::reduce_scatter,
                             &Collective::all_to_all, &Collective::all_to_all_with_types};
  const Communicator comm = intra_communicator();
  const auto kind = kinds[plan.below(kinds.size())];
  if (comm.mine()) (Collective(comm).*kind)();
}

/// A line whose ends have one neighbour each. It may leave out the last rank of its parent.
inline void make_a_line() {
  const Communicator parent = intra_communicator(3);
  const int length = parent.size() - plan.below(2);
  const int periodic = 0;
  Communicator line{{parent.group.begin(), parent.group.begin() + length}};
  if (parent.mine())
    COUNTED(MPI_Cart_create)(parent.handle, 1, &length, &periodic, 0, &line.handle);
  communicators.push_back(line);
  const bool at_an_end = rank == line.group.front() || rank == line.group.back();
  if (line.mine()) Collective(line).with_neighbours(at_an_end ? 1 : 2);
}

#include "synthetic_solver.hpp"

#include <algorithm>
#include <random>

#include "base/hash.hpp"

namespace tcmpi::bench {
namespace {

using namespace record;

constexpr Nanos us = microsecond;
constexpr Nanos uptime = 1000 * second;
constexpr Nanos date = 1'800'000'000 * second;
constexpr ThreadId thread = 4242;
constexpr std::uint32_t world = 1;
constexpr std::uint32_t stream = 7;

// Within a step. The slow rank is in the allreduce 33 us after its sweep, and all have sent their
// halos 7 us after that ends.
constexpr Nanos slow_sweep_ends = 300 * us;
constexpr Nanos allreduce_ends = 335 * us;
constexpr Nanos halos_arrive = 344 * us;

enum Name : std::uint8_t {
  init = 1,
  finalize,
  irecv,
  isend,
  waitall,
  allreduce,
  launch,
  synchronize,
  sweep,
  residual,
  model,
  uuid
};

struct NodeClock {
  explicit NodeClock(Nanos node)
      : offset(static_cast<Nanos>(node == 0 ? 0 : hash_step(2, node) % (500 * second))),
        drift_ppm(node == 0 ? 0 : static_cast<Nanos>(hash_step(1, node) % 41) - 20) {}

  [[nodiscard]] Nanos monotonic(Nanos time) const {
    return uptime + offset + time + time * drift_ppm / 1'000'000;
  }
  [[nodiscard]] Ticks ticks(Nanos time) const { return Ticks{monotonic(time) * 5 / 2}; }

  Nanos offset;
  Nanos drift_ppm;
};

class RankRecorder {
 public:
  RankRecorder(const Job& job, Rank rank, Truth& truth)
      : job_(job),
        rank_(rank),
        node_(rank / job.ranks_per_node),
        truth_(truth),
        random_(rank + 1),
        clock_(node_) {
    truth.clock_offset = clock_.offset;
  }

  Recording record() {
    describe();
    const Nanos end = job_.steps * step_length;
    for (Nanos time = -second; time < end + 2 * second; time += second) {
      add(Anchor{ticks(time), Ticks{30}, clock_.monotonic(time),
                 date + time + node_ % 7 * 300 * us});
    }
    probe_clocks(-millisecond / 2);
    probe_clocks(end + 100 * us);
    now_ = -millisecond;
    mpi_call(init, 0);
    for (std::int64_t step = 0; step < job_.steps; ++step) {
      now_ = step * step_length;
      compute(step);
      reduce(step);
      exchange(step);
    }
    now_ = end;
    mpi_call(finalize, end + millisecond);
    for (const Source source : {Source::mpi, Source::cuda}) {
      add(SourceChange{ticks(now_), 0, source, SourceState::finished});
    }
    return std::move(recording_);
  }

 private:
  template <class Row>
  void add(const Row& row) {
    recording_.rows<Row>().push_back(row);
  }

  [[nodiscard]] Ticks ticks(Nanos time) const { return clock_.ticks(time); }
  [[nodiscard]] Ticks length(Nanos start, Nanos end) const { return ticks(end) - ticks(start); }

  /// Up to a quarter more.
  Nanos about(Nanos time) { return time + static_cast<Nanos>(random_() % (time / 4)); }

  void describe() {
    RankInfo& info = recording_.info;
    info.run_id = "synthetic";
    info.rank = rank_;
    info.world_size = job_.ranks;
    info.host = info.clock_id = "node" + std::to_string(node_);
    info.cpus = std::to_string(rank_ % job_.ranks_per_node);
    info.command = "./solver";
    info.launcher = "srun";
    info.pid = info.mpi_thread = thread;
    info.ending = ending::exited;
    recording_.strings = {"",
                          "MPI_Init",
                          "MPI_Finalize",
                          "MPI_Irecv",
                          "MPI_Isend",
                          "MPI_Waitall",
                          "MPI_Allreduce",
                          "cudaLaunchKernel",
                          "cudaStreamSynchronize",
                          "_Z5sweepPKdPdi",
                          "_Z8residualPKdS0_Pdi",
                          "Synthetic GPU",
                          "GPU-" + std::to_string(rank_)};
    add(MpiCommunicator{.id = 1, .index = world, .size = job_.ranks, .position = rank_});
    add(Device{.uuid = uuid, .name = model, .multiprocessors = 132, .compute_capability = 90});
    add(Context{.context = 1, .device = 0, .legacy_stream = stream});
  }

  /// As tcmpi does: the first rank of each node plays with its neighbours in a tree.
  void probe_clocks(Nanos start) {
    constexpr Nanos fan_out = 32;
    if (rank_ % job_.ranks_per_node != 0) return;
    const auto receive_from = [&](Nanos node) {
      for (Nanos sent = start; sent < start + 40 * us; sent += 10 * us) {
        add(ClockProbe{NodeClock(node).ticks(sent), ticks(sent + about(2 * us)),
                       static_cast<Rank>(node * job_.ranks_per_node)});
      }
    };
    if (node_ > 0) receive_from((node_ - 1) / fan_out);
    for (Nanos child = node_ * fan_out + 1;
         child <= (node_ + 1) * fan_out && child * job_.ranks_per_node < job_.ranks; ++child) {
      receive_from(child);
    }
  }

  CallId mpi_call(Name name, Nanos end) {
    add(MpiCall{ticks(now_), length(now_, end), ++call_, 0x401000U + 64 * name, name, thread});
    if (name != init && name != finalize) truth_.mpi_time += end - now_;
    now_ = end + about(200);
    return call_;
  }

  void cuda_call(Name name, Nanos end) {
    add(CudaCall{ticks(now_), length(now_, end), ++correlation_, name, thread});
    now_ = end + about(200);
  }

  void compute(std::int64_t step) {
    Nanos gpu_free = 0;
    for (const Name name : {sweep, residual}) {
      cuda_call(launch, now_ + about(3 * us));
      const Nanos start = std::max(gpu_free, now_) + about(2 * us);
      gpu_free = start + about(name == sweep ? 120 * us : 20 * us);
      if (name == sweep && rank_ == job_.slow_rank())
        gpu_free = step * step_length + slow_sweep_ends;
      add(Kernel{.start = ticks(start),
                 .duration = length(start, gpu_free),
                 .correlation = correlation_,
                 .name = name,
                 .context = 1,
                 .stream = stream,
                 .grid_x = name == sweep ? 4096U : 512U,
                 .grid_y = 1,
                 .grid_z = 1,
                 .block_x = 256,
                 .block_y = 1,
                 .block_z = 1,
                 .registers = 32,
                 .mma = mma::known});
      truth_.kernel_time += gpu_free - start;
    }
    const Nanos start = now_;
    cuda_call(synchronize, gpu_free + about(2 * us));
    add(CudaWait{ticks(start), length(start, gpu_free), correlation_, 1, stream, 0,
                 WaitKind::host_for_stream});
  }

  void exchange(std::int64_t step) {
    const std::array neighbours{(rank_ + job_.ranks - 1) % job_.ranks, (rank_ + 1) % job_.ranks};
    const OperationId first = operation_ + 1;
    for (const Direction direction : {Direction::receive, Direction::send}) {
      for (const Rank peer : neighbours) {
        const CallId call =
            mpi_call(direction == Direction::send ? isend : irecv, now_ + about(us));
        add(MpiPost{++operation_, call, halo_bytes, world, peer, 0, direction});
      }
    }
    const CallId wait = mpi_call(waitall, step * step_length + halos_arrive + about(us));
    for (OperationId operation = first; operation <= operation_; ++operation) {
      add(MpiCompletion{operation, wait, halo_bytes, neighbours[(operation - first) % 2]});
    }
  }

  void reduce(std::int64_t step) {
    const CallId call = mpi_call(allreduce, step * step_length + allreduce_ends + about(us));
    add(MpiCollective{.operation = ++operation_,
                      .call = call,
                      .sequence = static_cast<std::uint64_t>(step),
                      .bytes_sent = 8,
                      .bytes_received = 8,
                      .communicator = world,
                      .root = no_rank,
                      .pattern = Pattern::barrier,
                      .completed = 1,
                      .leads = rank_ == 0,
                      .function = allreduce,
                      .size = job_.ranks});
  }

  const Job& job_;
  Rank rank_;
  Nanos node_;
  Truth& truth_;
  std::mt19937_64 random_;
  NodeClock clock_;
  Recording recording_;
  Nanos now_ = 0;
  CallId call_ = 0;
  OperationId operation_ = 0;
  Correlation correlation_ = 0;
};

}  // namespace

Recording record_rank(const Job& job, Rank rank, Truth& truth) {
  return RankRecorder(job, rank, truth).record();
}

}  // namespace tcmpi::bench

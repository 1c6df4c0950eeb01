#include "synthetic_run.hpp"

#include "base/error.hpp"

namespace tcmpi::test {

using namespace record;

StringId SyntheticRank::string(const std::string& text) {
  const auto [entry, is_new] = string_ids_.try_emplace(text, recording.strings.size());
  if (is_new) recording.strings.push_back(text);
  return entry->second;
}

CallId SyntheticRank::call(const std::string& name, Nanos start, Nanos end, ThreadId thread) {
  add(MpiCall{.start = at(start),
              .duration = at(end) - at(start),
              .id = ++last_id_,
              .function = string(name),
              .thread = thread});
  return last_id_;
}

void SyntheticRank::send(Rank peer, Nanos start, Nanos end, std::int64_t bytes, int tag) {
  const CallId id = call("MPI_Send", start, end);
  add(MpiPost{id, id, bytes, world, peer, tag, Direction::send, 1});
}

void SyntheticRank::receive(Rank peer, Nanos start, Nanos end, std::int64_t bytes, int tag) {
  const CallId id = call("MPI_Recv", start, end);
  add(MpiPost{id, id, bytes, world, peer, tag, Direction::receive, 1});
}

OperationId SyntheticRank::post_receive(Rank peer, int tag, Nanos time) {
  const CallId id = call("MPI_Irecv", time, time);
  add(MpiPost{id, id, 1000, world, peer, tag, Direction::receive, 0});
  return id;
}

void SyntheticRank::wait(OperationId operation, Rank peer, Nanos start, Nanos end,
                         std::int64_t bytes, int tag) {
  add(MpiCompletion{operation, call("MPI_Wait", start, end), bytes, peer, tag, Outcome::done});
}

void SyntheticRank::skip(record::Direction direction, Rank peer, std::uint64_t count) {
  add(record::MpiSkipped{.operation = ++last_id_,
                         .count = count,
                         .communicator = world,
                         .peer = peer,
                         .direction = direction});
}

void SyntheticRank::collective(const std::string& name, Nanos start, Nanos end, Pattern pattern,
                               Rank root) {
  const CallId id = call(name, start, end);
  add(MpiCollective{id, id, collectives_++, 8, 8, world, root, pattern, 1});
}

void SyntheticRank::nonblocking_barrier(Nanos time, Nanos wait_start, Nanos wait_end) {
  const CallId id = call("MPI_Ibarrier", time, time);
  add(MpiCollective{id, id, collectives_++, 0, 0, world, no_rank, Pattern::barrier, 0});
  add(MpiCompletion{id, call("MPI_Wait", wait_start, wait_end)});
}

void SyntheticRank::range(const std::string& name, Nanos start, Nanos end) {
  add(RangeBegin{at(start), ++last_id_, string(name), 0, main_thread});
  add(RangeEnd{at(end), last_id_});
}

void SyntheticRank::use_gpu(const std::string& uuid) {
  add(Device{.uuid = string(uuid), .name = string("Test GPU"), .device = 0});
  add(SourceChange{.source = Source::cuda, .state = SourceState::finished});
}

Correlation SyntheticRank::cuda_call(const std::string& name, Nanos start, Nanos end) {
  const auto id = static_cast<Correlation>(++last_id_);
  add(CudaCall{at(start), at(end) - at(start), id, string(name), main_thread});
  return id;
}

void SyntheticRank::kernel(const std::string& name, Nanos start, Nanos end, std::uint32_t stream,
                           Correlation launch) {
  if (launch == 0) launch = cuda_call("cudaLaunchKernel", start - 10 * us, start - 5 * us);
  add(Kernel{.start = at(start),
             .duration = at(end) - at(start),
             .correlation = launch,
             .name = string(name),
             .stream = stream});
}

void SyntheticRank::synchronise(Nanos start, Nanos end, std::uint32_t stream) {
  add(CudaWait{at(start), at(end) - at(start), cuda_call("cudaStreamSynchronize", start, end), 0,
               stream, 0, WaitKind::host_for_stream});
}

void SyntheticRank::chain_streams(Nanos time, std::uint32_t from, std::uint32_t to) {
  add(CudaEvent{cuda_call("cudaEventRecord", time, time + us), 0, from, 1});
  add(CudaWait{at(time + us), Ticks{}, cuda_call("cudaStreamWaitEvent", time + us, time + 2 * us),
               0, to, 1, WaitKind::stream_for_event});
}

void SyntheticRank::copy(Nanos start, Nanos end, std::uint32_t stream) {
  add(Copy{.start = at(start),
           .duration = at(end) - at(start),
           .bytes = 1000,
           .correlation = cuda_call("cudaMemcpyAsync", start - 10 * us, start - 5 * us),
           .stream = stream,
           .from_device = no_device,
           .to_device = no_device,
           .kind = CopyKind::device_to_host,
           .from_memory = Memory::device,
           .to_memory = Memory::pinned});
}

SyntheticRun::SyntheticRun(int ranks) : ranks_(ranks) {
  for (Rank rank = 0; rank < ranks; ++rank) {
    RankInfo& info = ranks_[rank].recording.info;
    info.run_id = "synthetic";
    info.rank = rank;
    info.world_size = ranks;
    info.host = "node";
    info.clock_id = "shared";
    info.mpi_thread = SyntheticRank::main_thread;
    info.ending = ending::exited;
  }
}

assembly::Run SyntheticRun::finish(Nanos end) {
  assembly::Run run;
  for (SyntheticRank rank : ranks_) {
    const auto position = static_cast<Rank>(rank.recording.info.rank);
    const CallId init = rank.call("MPI_Init", -ms, 0);
    rank.add(MpiCommunicator{1, init, SyntheticRank::world, size(), 0, position, 0});
    rank.call("MPI_Finalize", end, end + ms);
    rank.add(SourceChange{.source = Source::mpi, .state = SourceState::finished});
    for (Nanos time = -10 * ms; time < end + 210 * ms; time += 200 * ms) {
      rank.add(
          Anchor{rank.at(time), Ticks{30}, rank.monotonic(time), time + rank.wall_clock_error});
    }
    run.recordings.push_back(std::move(rank.recording));
  }
  return run;
}

TemporaryDirectory::TemporaryDirectory() {
  std::string pattern = std::filesystem::temp_directory_path() / "tcmpi-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw os_error("cannot make " + pattern);
  path = pattern;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

}  // namespace tcmpi::test

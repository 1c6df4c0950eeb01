// Times short blocks of MPI_ calls against the blocks of PMPI_ calls beside them. The latency of
// shared memory jumps by more than a wrapper costs, but seldom within one pair.
#include "averages.hpp"
#include "workloads.hpp"

int main(int argc, char** argv) {
  using namespace tcmpi::bench;
  // Well under a time slice, yet enough to include what a tool does every few hundred records.
  constexpr long block = 1200;

  const Job job(argc, argv);
  std::vector<double> bare;
  std::vector<double> added;
  for (long pair = 0; pair * block < job.calls(); ++pair) {
    // Taking turns at going first cancels drift.
    const bool traced_first = pair % 2 == 0;
    const double first = job.nanos_per_call(traced_first ? traced : direct, block);
    const double second = job.nanos_per_call(traced_first ? direct : traced, block);
    bare.push_back(traced_first ? second : first);
    added.push_back(traced_first ? first - second : second - first);
  }
  job.print("direct_ns", median(bare));
  job.print("median_added_ns", median(added));
  job.print("mean_added_ns", mean(added));
}

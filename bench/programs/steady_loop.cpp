// Makes traced calls as fast as it can. Now and then it times a few that no tool sees, to learn
// the latency that this run happened to get from the machine.
#include "averages.hpp"
#include "workloads.hpp"

int main(int argc, char** argv) {
  using namespace tcmpi::bench;
  constexpr long stretch = 6000;
  constexpr long probe = 240;
  // The median of a few probes follows a jump in latency, but not a tool's taking the core.
  constexpr std::size_t probes_per_median = 7;

  const Job job(argc, argv);
  std::vector<double> probes;
  std::vector<double> latencies;
  for (long done = 0; done < job.calls(); done += stretch) {
    job.make_calls(traced, std::min(stretch, job.calls() - done));
    probes.push_back(job.nanos_per_call(direct, probe));
    if (probes.size() == probes_per_median) {
      latencies.push_back(median(probes));
      probes.clear();
    }
  }
  const double latency = latencies.empty() ? median(probes) : mean(latencies);
  job.print("untraced_loop_ns",
            latency * static_cast<double>(job.calls()) * (stretch + probe) / stretch);
}

// random_program SEED STEPS LEDGER [--pause]
//
// Runs a random MPI program on three or more ranks, each of which writes what it did to
// LEDGER.RANK. With --pause, each rank also turns recording off and on at points of its own.
//
// It cannot deadlock: all ranks take the same steps in the same order, and a call waits only for
// what another rank does in that step or an earlier one.
#include <numeric>

#include "random_program/collectives.hpp"
#include "random_program/one_sided.hpp"
#include "random_program/point_to_point.hpp"

namespace {

constexpr int message_ids_per_step = 1000;
constexpr int space_for_buffered_sends = 16 << 20;

/// Each kind of step, as often as it should come up.
std::vector<void (*)()> deck() {
  const std::vector<std::pair<void (*)(), int>> weights{{some_messages, 24},
                                                        {ready_send, 3},
                                                        {swap_messages, 3},
                                                        {persistent_messages, 4},
                                                        {race, 1},
                                                        {not_messages, 2},
                                                        {any_collective, 10},
                                                        {access_under_a_lock, 2},
                                                        {access_between_fences, 1},
                                                        {split_in_two, 1},
                                                        {duplicate, 1},
                                                        {connect_two_parts, 1},
                                                        {make_a_line, 1},
                                                        {free_a_communicator, 3}};
  std::vector<void (*)()> steps;
  for (const auto& [kind, weight] : weights) steps.insert(steps.end(), weight, kind);
  return steps;
}

void take_steps(Dice& dice, int steps) {
  const auto kinds = deck();
  for (step = 0; step < steps; ++step) {
    plan = dice.another();
    last_message_id = step * message_ids_per_step;
    kinds[plan.below(kinds.size())]();
    if (!open_requests.empty() && own.one_in(5)) complete_some();
  }
}

void run(unsigned seed, int steps) {
  Dice dice(seed);
  plan = dice.another();
  own = Dice(seed * size + rank + 1);
  Group everyone(size);
  std::iota(everyone.begin(), everyone.end(), 0);
  communicators.push_back({.group = everyone, .handle = MPI_COMM_WORLD});

  std::vector<char> space(space_for_buffered_sends);
  COUNTED(MPI_Buffer_attach)(space.data(), space_for_buffered_sends);
  open_window();
  take_steps(dice, steps);
  settle(MPI_COMM_WORLD);
  close_window();
  plan = dice.another();
  for (++step; communicators.size() > 1; ++step) free_a_communicator();
  void* address = nullptr;
  int bytes = 0;
  COUNTED(MPI_Buffer_detach)(&address, &bytes);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  COUNTED(MPI_Init)(&argc, &argv);
  COUNTED(MPI_Comm_rank)(MPI_COMM_WORLD, &rank);
  COUNTED(MPI_Comm_size)(MPI_COMM_WORLD, &size);
  require(size >= 3);
  ledger.open(std::string(argv[3]) + "." + std::to_string(rank));
  pauses = argc > 4 && std::string(argv[4]) == "--pause";
  run(std::stoul(argv[1]), std::stoi(argv[2]));
  set_recording(true);
  COUNTED(MPI_Finalize).without_pause();
  for (const auto& [name, count] : call_counts) {
    ledger << "entry=calls call=" << name << " count=" << count << '\n';
  }
  ledger.close();
  return ledger.good() ? 0 : 1;
}

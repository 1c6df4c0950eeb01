#include "bodies/clock_probes.hpp"

#include <unordered_set>
#include <vector>

#include "base/hash.hpp"
#include "bodies/library.hpp"
#include "collectors/core/recorder.hpp"

namespace tcmpi::mpi {
namespace {

// Errors add up along the tree of partners, so it is flat: two levels serve a thousand nodes.
constexpr std::size_t fan_out = 32;
constexpr int most_rounds = 64;
constexpr Nanos longest_game = 10 * millisecond;

struct Ball {
  Ticks sent;
  std::int64_t last;
};

class Prober {
 public:
  Prober(Rank rank, int world_size) {
    pmpi.Comm_dup(pmpi.world, &comm_);
    const std::uint64_t own = hash_text(clock_identity());
    std::vector<std::uint64_t> clocks(world_size);
    pmpi.Allgather(&own, sizeof own, pmpi.byte, clocks.data(), sizeof own, pmpi.byte, comm_);

    std::vector<Rank> players;
    std::unordered_set<std::uint64_t> seen;
    for (Rank other = 0; other < world_size; ++other) {
      if (seen.insert(clocks[other]).second) players.push_back(other);
    }
    for (std::size_t player = 1; player < players.size(); ++player) {
      const Rank server = players[(player - 1) / fan_out];
      if (players[player] == rank) server_ = server;
      if (server == rank) partners_.push_back(players[player]);
    }
  }
  Prober(const Prober&) = delete;
  Prober& operator=(const Prober&) = delete;
  ~Prober() { pmpi.Comm_free(&comm_); }

  void play() const {
    // The barriers put the games outside every rank's own work, which they then bracket.
    pmpi.Barrier(comm_);
    if (server_ != no_rank) answer();
    for (const Rank partner : partners_) serve(partner);
    pmpi.Barrier(comm_);
  }

 private:
  void hit(Rank partner, bool last) const {
    const Ball ball{collector::now(), last ? 1 : 0};
    pmpi.Send(&ball, sizeof ball, pmpi.byte, partner, 0, comm_);
  }

  [[nodiscard]] bool catch_is_last(Rank partner) const {
    Ball ball{};
    MPI_Status status{};
    pmpi.Recv(&ball, sizeof ball, pmpi.byte, partner, 0, comm_, &status);
    const Ticks received = collector::now();
    if (collector::ThreadRecorder* recorder = collector::recorder()) {
      recorder->append(record::ClockProbe{ball.sent, received, partner});
    }
    return ball.last != 0;
  }

  void serve(Rank partner) const {
    Nanos deadline = 0;
    for (int round = 0;; ++round) {
      if (round == 1) deadline = read_clock() + longest_game;  // the first one makes the connection
      hit(partner, round == most_rounds || (round > 4 && read_clock() > deadline));
      if (catch_is_last(partner)) return;
    }
  }

  void answer() const {
    for (bool last = false; !last;) {
      last = catch_is_last(server_);
      hit(server_, last);
    }
  }

  MPI_Comm comm_{};
  Rank server_ = no_rank;
  std::vector<Rank> partners_;
};

int copy_nothing(MPI_Comm /*comm*/, int /*key*/, void* /*extra*/, void* /*value*/, void* /*copy*/,
                 int* copied) {
  *copied = 0;
  return MPI_SUCCESS;
}

int play_last_game(MPI_Comm /*comm*/, int /*key*/, void* value, void* /*extra*/) {
  const auto* prober = static_cast<Prober*>(value);
  prober->play();
  delete prober;
  return MPI_SUCCESS;
}

}  // namespace

void probe_clocks_now_and_at_finalize(Rank rank, int world_size) {
  auto* prober = new Prober(rank, world_size);
  prober->play();
  // MPI_Finalize deletes the first attribute of MPI_COMM_SELF last, so the program's own
  // callbacks, which may still communicate, have finished by then.
  int key = 0;
  pmpi.Comm_create_keyval(copy_nothing, play_last_game, &key, nullptr);
  pmpi.Comm_set_attr(pmpi.self, key, prober);
}

}  // namespace tcmpi::mpi

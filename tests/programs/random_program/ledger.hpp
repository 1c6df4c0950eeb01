// What this rank did by the plan, in lines of `name=value` pairs. Nothing in them comes from a
// status or any other answer of MPI.
#pragma once

#include <deque>
#include <fstream>
#include <random>
#include <vector>

#include "../scenarios.hpp"

class Dice {
 public:
  explicit Dice(unsigned seed = 0) : engine_(seed) {}

  int below(std::size_t limit) { return static_cast<int>(engine_() % limit); }
  bool one_in(int odds) { return below(odds) == 0; }
  int pick(const std::vector<int>& choices) { return choices[below(choices.size())]; }
  Dice another() { return Dice(engine_()); }

  template <class Item>
  void shuffle(std::vector<Item>& items) {
    for (std::size_t n = items.size(); n > 1; --n) std::swap(items[n - 1], items[below(n)]);
  }

 private:
  std::mt19937 engine_;
};

/// Starts each step in the same state on all ranks, for the choices on which they must agree.
inline Dice plan;
/// For the choices that a rank makes alone.
inline Dice own;
inline int step = 0;

inline std::ofstream ledger;
inline std::map<std::string, long> call_counts;
inline bool pauses = false;
inline bool recording = true;

inline void set_recording(bool wanted) {
  if (recording != wanted) MPI_Pcontrol(wanted ? 1 : 0);
  recording = wanted;
}

inline void maybe_pause_or_resume() {
  if (pauses && own.one_in(recording ? 8 : 4)) set_recording(!recording);
}

template <class Function>
struct Named {
  /// For calls that are repeated until something has happened.
  void without_pause(auto... arguments) const {
    if (recording) ++call_counts[name];
    require(function(arguments...) == MPI_SUCCESS);
  }

  /// Afterwards, `recording` says whether the call was recorded.
  void operator()(auto... arguments) const {
    maybe_pause_or_resume();
    without_pause(arguments...);
  }

  const char* name;
  Function* function;
};

#define COUNTED(function) (Named<decltype(function)>{#function, function})

/// A buffer that stays until the end, since nobody learns when a freed request is done with it.
inline int* integers(int count, int value = 0) {
  static std::deque<std::vector<int>> all;
  return all.emplace_back(count + 1, value).data();
}

constexpr int bytes_of(int integer_count) { return integer_count * static_cast<int>(sizeof(int)); }

/// `width` integers that lie `stride` apart. A derived type is freed as early as MPI allows.
class Datatype {
 public:
  Datatype(int width, int stride) {
    if (width == 1) return;
    COUNTED(MPI_Type_vector)(width, 1, stride, MPI_INT, &handle_);
    COUNTED(MPI_Type_commit)(&handle_);
  }
  Datatype(const Datatype&) = delete;
  Datatype& operator=(const Datatype&) = delete;
  ~Datatype() {
    if (handle_ != MPI_INT) COUNTED(MPI_Type_free).without_pause(&handle_);
  }

  [[nodiscard]] MPI_Datatype handle() const { return handle_; }

 private:
  MPI_Datatype handle_ = MPI_INT;
};

/// This rank's part, in integers, in the one collective of this step that moves data.
inline void note_collective(const char* call, int sent, int received) {
  ledger << "entry=collective id=" << step << " call=" << call << " sent=" << bytes_of(sent)
         << " received=" << bytes_of(received) << '\n';
}

inline void barrier(MPI_Comm comm) {
  note_collective("MPI_Barrier", 0, 0);
  COUNTED(MPI_Barrier)(comm);
}

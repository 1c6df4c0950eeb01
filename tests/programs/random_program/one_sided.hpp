// One-sided steps, on a window whose ranks are not the world's. Each origin has its own stretch of
// every target, so that no two accesses conflict.
#pragma once

#include "communicators.hpp"
#include "requests.hpp"

constexpr int stretch = 64;

inline Communicator window_members;
inline MPI_Win window = MPI_WIN_NULL;

inline void open_window() {
  window_members = split(communicators[0], size)[0];
  const auto comm = window_members.handle;
  const int unit = bytes_of(1);
  int* base = nullptr;
  COUNTED(MPI_Win_allocate)(unit * stretch * size, unit, MPI_INFO_NULL, comm, &base, &window);
}

inline void close_window() {
  COUNTED(MPI_Win_free)(&window);
  COUNTED(MPI_Comm_free)(&window_members.handle);
}

/// One access by this rank to a world rank or to MPI_PROC_NULL.
class Access {
 public:
  /// Only under a lock may it use a request.
  Access(int target, bool locked)
      : target_(target),
        address_(target == MPI_PROC_NULL ? target : window_members.address(target)),
        with_request_(locked && own.one_in(2)) {}

  void put() const {
    const Datatype spread(count_, 2);
    run(COUNTED(MPI_Put), COUNTED(MPI_Rput), out_, 1, spread.handle(), address_, place_, count_,
        MPI_INT);
    note(rank, target_, count_);
  }

  void get() const {
    run(COUNTED(MPI_Get), COUNTED(MPI_Rget), in_, count_, MPI_INT, address_, place_, count_,
        MPI_INT);
    note(target_, rank, count_);
  }

  void accumulate() const {
    run(COUNTED(MPI_Accumulate), COUNTED(MPI_Raccumulate), out_, count_, MPI_INT, address_, place_,
        count_, MPI_INT, MPI_SUM);
    note(rank, target_, count_);
  }

  void get_and_accumulate() const {
    run(COUNTED(MPI_Get_accumulate), COUNTED(MPI_Rget_accumulate), out_, count_, MPI_INT, in_,
        count_, MPI_INT, address_, place_, count_, MPI_INT, operation_);
    if (operation_ != MPI_NO_OP) note(rank, target_, count_);
    note(target_, rank, count_);
  }

  void fetch() const {
    COUNTED(MPI_Fetch_and_op)(out_, in_, MPI_INT, address_, place_, operation_, window);
    if (operation_ != MPI_NO_OP) note(rank, target_, 1);
    note(target_, rank, 1);
  }

  void compare_and_swap() const {
    COUNTED(MPI_Compare_and_swap)(out_, out_ + 1, in_, MPI_INT, address_, place_, window);
    note(rank, target_, 2);
    note(target_, rank, 1);
  }

  void any() const {
    constexpr std::array kinds{&Access::put,        &Access::get,
                               &Access::accumulate, &Access::get_and_accumulate,
                               &Access::fetch,      &Access::compare_and_swap};
    (this->*kinds[own.below(kinds.size())])();
  }

 private:
  void run(auto plain, auto with_request, auto... arguments) const {
    if (!with_request_) return plain(arguments..., window);
    MPI_Request request = MPI_REQUEST_NULL;
    with_request(arguments..., window, &request);
    open_requests.push_back({request});
  }

  void note(int from, int to, int count) const {
    if (!recording || target_ == MPI_PROC_NULL) return;
    ledger << "entry=rma from=" << from << " to=" << to << " bytes=" << bytes_of(count) << '\n';
  }

  int target_;
  int address_;
  bool with_request_;
  int count_ = 1 + own.below(stretch);
  MPI_Aint place_ = stretch * rank;
  MPI_Op operation_ = own.one_in(2) ? MPI_NO_OP : MPI_SUM;
  int* out_ = integers(2 * stretch);
  int* in_ = integers(stretch);
};

inline void access_between_fences() {
  COUNTED(MPI_Win_fence)(MPI_MODE_NOPRECEDE, window);
  Access(own.one_in(5) ? MPI_PROC_NULL : own.below(size), false).any();
  COUNTED(MPI_Win_fence)(MPI_MODE_NOSUCCEED, window);
}

inline void access_under_a_lock() {
  const int target = own.below(size);
  COUNTED(MPI_Win_lock)(MPI_LOCK_SHARED, window_members.address(target), 0, window);
  Access(target, true).any();
  COUNTED(MPI_Win_unlock)(window_members.address(target), window);
}

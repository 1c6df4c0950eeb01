#include <utility>
#include <vector>

#include "slab.hpp"

namespace solver {
namespace {

class CpuSlab : public Slab {
 public:
  CpuSlab(int rows, int columns) : rows_(rows), width_(columns + 2), old_((rows_ + 2) * width_) {
    for (std::size_t row = 1; row <= rows_; ++row) old_[row * width_] = left_edge;
    new_ = old_;
  }

  void start_outer_rows() override {
    relax(1);
    relax(rows_);
  }

  void start_inner_rows() override {
    for (std::size_t row = 2; row < rows_; ++row) relax(row);
  }

  void wait() override {}

  const double* outgoing(Side side) override { return &new_[(side == top ? 1 : rows_) * width_]; }

  double* incoming(Side side) override { return &new_[(side == top ? 0 : rows_ + 1) * width_]; }

  double finish_iteration() override {
    old_.swap(new_);
    return std::exchange(squared_change_, 0);
  }

  [[nodiscard]] bool computes_in_background() const override { return false; }
  [[nodiscard]] std::string processor() const override { return "CPU"; }

 private:
  void relax(std::size_t row) {
    double sum = 0;
    for (std::size_t at = row * width_ + 1; at < (row + 1) * width_ - 1; ++at) {
      new_[at] = (old_[at - 1] + old_[at + 1] + old_[at - width_] + old_[at + width_]) / 4;
      sum += (new_[at] - old_[at]) * (new_[at] - old_[at]);
    }
    squared_change_ += sum;
  }

  std::size_t rows_;
  std::size_t width_;
  std::vector<double> old_;
  std::vector<double> new_;
  double squared_change_ = 0;
};

}  // namespace

std::unique_ptr<Slab> make_cpu_slab(int rows, int columns) {
  return std::make_unique<CpuSlab>(rows, columns);
}

}  // namespace solver

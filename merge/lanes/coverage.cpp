#include "lanes/coverage.hpp"

#include "lanes/sources.hpp"

namespace tcmpi::lanes {

void Coverage::add(Kind kind, NameId name, const Mark& mark) {
  advance(mark.time.start);
  Work& last = ending_last_[static_cast<int>(kind) - static_cast<int>(Kind::kernel)];
  if (mark.time.end > last.mark.time.end) last = {kind, name, mark, ++count_};
}

void Coverage::advance(Nanos to) {
  for (const Work& work : ending_last_) {
    const Nanos end = std::min(to, work.mark.time.end);
    if (end <= now_) continue;
    if (work.number != piece_.number) {
      write_piece();
      piece_ = work;
      piece_.mark.time.start = now_;
      piece_.mark.number = -1;
    }
    now_ = piece_.mark.time.end = end;
  }
  now_ = std::max(now_, to);
}

void Coverage::write_piece() {
  if (piece_.number == 0) return;
  lane_->add(
      label_key(piece_.kind, piece_.name),
      [&] {
        return Label{piece_.kind, piece_.name};
      },
      piece_.mark);
}

void Coverage::finish() {
  advance(INT64_MAX);
  write_piece();
}

}  // namespace tcmpi::lanes

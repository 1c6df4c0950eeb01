#include "launcher/process_journal.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace tcmpi::launcher {

void ProcessJournal::complain(const std::exception& error) {
  if (std::exchange(complained_, true)) return;
  tell_user(std::string(error.what()) + "; events are being dropped");
}

void ProcessJournal::write(const record::Batch& batch) {
  if (summary_) return summary_->add(batch);
  state_is_written_ = true;
  try {
    journal_.append(batch);
  } catch (const Error& error) {
    // The ring is still drained, so that the program runs on at full speed.
    complain(error);
    lost_ += static_cast<std::int64_t>(batch.strings.size());
    for (std::size_t kind = 0; kind < record::All::count; ++kind) {
      lost_ += static_cast<std::int64_t>(batch.row_count(kind));
    }
  }
}

void ProcessJournal::write(const RankInfo& info) {
  if (info == written_info_) return;
  try {
    journal_.append(info);
    written_info_ = info;
  } catch (const Error&) {
    written_info_ = {};  // tried again after the next drain, and the rank file gets it from here
  }
}

void ProcessJournal::set_state(record::Batch state) {
  auto& tail = journal_.tail();
  (tail ? *tail : tail.emplace()).state = std::move(state);
  state_is_written_ = false;
}

void ProcessJournal::set_unfinished(record::Batch unfinished) {
  auto& tail = journal_.tail();
  if (tail) (summary_ ? unsummarised_ : tail->unfinished) = std::move(unfinished);
}

void ProcessJournal::write_state() {
  if (std::exchange(state_is_written_, true)) return;
  try {
    journal_.flush();
  } catch (const Error&) {
    return;  // the next one takes its place
  }
}

void ProcessJournal::write_totals(const RankInfo& info, const record::Anchor& now, bool ended) {
  std::optional<summary::Summary> with_unfinished;
  if (unsummarised_.bytes() > 0) with_unfinished.emplace(*summary_).add(unsummarised_);
  record::Batch totals =
      (with_unfinished ? *with_unfinished : *summary_).snapshot(now.ticks, ended);
  totals.add(now);
  try {
    journal_.replace(info, totals);
  } catch (const Error& error) {
    if (!ended) return;  // the next try has all of it
    complain(error);
    ++lost_;
  }
}

void ProcessJournal::rest() {
  journal_.rest();
  summary_.reset();
}

}  // namespace tcmpi::launcher

#pragma once

#include "lanes/digest.hpp"
#include "lanes/page_sink.hpp"

namespace tcmpi::lanes {

/// Writes one lane as a tree of pages: the leaves hold its marks, and each page above them a digest
/// of a few below. So a picture of any stretch takes a few pages, however many marks lie in it.
class LaneWriter {
 public:
  explicit LaneWriter(PageSink& sink) : sink_(sink) {}

  /// Marks come about in the order of their starts. Equal keys stand for equal labels, so that
  /// `make_label` is seldom called.
  template <class MakeLabel>
  void add(std::uint64_t key, const MakeLabel& make_label, const Mark& mark) {
    const std::size_t label = std::ranges::find(keys_, key) - keys_.begin();
    if (label == keys_.size()) add_label(key, make_label());
    append(label, mark);
  }

  /// The root. There must have been a mark.
  PageRef finish();

 private:
  struct LabelInUse {
    SharedLabel label;
    Total total;
  };

  void add_label(std::uint64_t key, const Label& label);
  void append(std::size_t label, Mark mark);
  void close_leaf();
  void close(std::size_t level);

  PageSink& sink_;
  std::vector<std::uint64_t> keys_;
  std::vector<LabelInUse> labels_;
  std::string marks_;
  PageRef leaf_{};
  Nanos previous_end_ = 0;
  std::vector<Digest> levels_ = std::vector<Digest>(1);  ///< from the leaves' parent upwards
};

}  // namespace tcmpi::lanes

// Each thread's MPI and CUDA calls, and its polls.
#include <fmt/core.h>

#include "analyses/event_names.hpp"
#include "lanes/in_time_order.hpp"
#include "tables/units.hpp"

namespace tcmpi::lanes {
namespace {

using namespace timeline;

class CallLanes {
 public:
  CallLanes(const Sources& sources, RankSpan ranks, LaneSet& lanes)
      : sources_(sources),
        ranks_(ranks),
        lanes_(lanes),
        parts_(sources, ranks),
        accesses_(sources, ranks),
        file_accesses_(sources, ranks),
        polls_(sources.rows<MpiPoll>()),
        reads_clock_(sources.timeline.strings, record::reads_clock) {
    for (const Site& site : sources.rows<Site>()) {
      if (ranks.has(site.rank) && site.module != 0) sites_[{site.rank, site.site}] = &site;
    }
  }

  void add_all() {
    in_time_order(sources_.rows<MpiCall>(), sources_.rows<CudaCall>(), [&](const auto& call) {
      if (ranks_.has(call.rank)) add(call);
    });
    add_polls_until(INT64_MAX);
  }

 private:
  template <class Row>
  const Row* companion(Companions<Row>& rows, const MpiCall& call) const {
    for (const Row* row : rows.at(call.rank, call.start)) {
      if (row->call == &call - sources_.rows<MpiCall>().data()) return row;
    }
    return nullptr;
  }

  void add(const MpiCall& call) {
    add_polls_until(call.start);
    const Mark mark = sources_.mark_of(call, &graph::Graph::mpi_call_ends);
    if (mark.wait.time.length() > 0 && mark.wait.time.start < call.start)
      add_wait_in_polls(call, mark);
    const CollectivePart* const part = companion(parts_, call);
    const OneSided* const access = companion(accesses_, call);
    const FileAccess* const file = companion(file_accesses_, call);
    std::uint64_t key = label_key(Kind::mpi, call.function, call.site, call.ending, call.depth);
    if (part != nullptr) {
      const Collective& whole = sources_.rows<Collective>()[part->collective];
      key = label_key(key, part->bytes_sent, part->bytes_received, whole.communicator, whole.root,
                      whole.state);
    }
    if (access != nullptr) {
      key = label_key(key, access->target, access->bytes_sent, access->bytes_received);
    }
    if (file != nullptr) key = label_key(key, file->file, file->bytes);
    const auto make_label = [&] {
      Label label{Kind::mpi, sources_.names.of_call(call)};
      describe_site(call.rank, call.site, label.facts);
      if (call.ending == record::CallEnd::failed) label.facts.add("Returned", "an error");
      if (call.ending == record::CallEnd::never_returned)
        label.facts.add("End", "it never returned");
      if (part != nullptr) describe(*part, label.facts);
      if (access != nullptr) describe(*access, label.facts);
      if (file != nullptr) {
        label.facts.add("File", sources_.timeline.text(file->file)).add_bytes("Size", file->bytes);
      }
      return label;
    };
    lanes_.free_during({call.rank, Role::calls, call.thread}, mark.time).add(key, make_label, mark);
  }

  void add(const CudaCall& call) {
    const Mark mark = sources_.mark_of(call, &graph::Graph::cuda_call_ends);
    const auto make_label = [&] {
      Label label{Kind::cuda, sources_.names.of_call(call)};
      if (call.blocking != 0) label.facts.add("Blocks the host", "yes");
      if (call.result != 0) label.facts.add("Returned", std::to_string(call.result));
      return label;
    };
    lanes_.free_during({call.rank, Role::calls, call.thread}, mark.time)
        .add(label_key(Kind::cuda, call.function, call.blocking, call.result, call.depth),
             make_label, mark);
  }

  void add_wait_in_polls(const MpiCall& call, const Mark& of_call) {
    const Interval time{of_call.wait.time.start, std::min(call.start, of_call.wait.time.end)};
    const auto make_label = [&] { return Label{Kind::wait, sources_.own_names.waiting_in_polls}; };
    lanes_.free_during({call.rank, Role::polls, call.thread}, time)
        .add(label_key(Kind::wait), make_label, {.time = time, .wait = of_call.wait});
  }

  void add_polls_until(Nanos time) {
    for (; !polls_.empty() && polls_.front().start <= time; polls_ = polls_.subspan(1)) {
      const MpiPoll& fold = polls_.front();
      // A fold of MPI_Wtime spans the very work that the program times.
      if (!ranks_.has(fold.rank) || reads_clock_.has(fold.function)) continue;
      const auto make_label = [&] {
        Label label{Kind::polls, sources_.names.of(fold.function)};
        describe_site(fold.rank, fold.site, label.facts);
        label.facts.add("Folded calls", std::to_string(fold.calls))
            .add("Time in them", tables::format_time(static_cast<double>(fold.inside)));
        return label;
      };
      lanes_.free_during({fold.rank, Role::polls, fold.thread}, interval_of(fold))
          .add(label_key(Kind::polls, fold.function, fold.site, fold.calls, fold.inside),
               make_label, {interval_of(fold)});
    }
  }

  void describe_site(Rank rank, std::uint64_t address, Facts& facts) {
    if (const Site* const site = sites_[{rank, address}]) {
      facts.add("Called at", analyses::position_of(sources_.timeline, *site))
          .add("In function", analyses::brief_name(sources_.timeline.text(site->function)));
    }
  }

  void describe(const CollectivePart& part, Facts& facts) const {
    const Collective& whole = sources_.rows<Collective>()[part.collective];
    if (whole.communicator != no_row) {
      facts.add("Members", std::to_string(sources_.rows<Communicator>()[whole.communicator].size));
    }
    if (whole.root >= 0) facts.add("Root", fmt::format("rank {}", whole.root));
    if (whole.state != CollectiveState::matched) facts.add("Matched", "not on all members");
    facts.add_bytes("Sent", part.bytes_sent).add_bytes("Received", part.bytes_received);
  }

  static void describe(const OneSided& access, Facts& facts) {
    if (access.target >= 0) facts.add("Target", fmt::format("rank {}", access.target));
    facts.add_bytes("Sent", access.bytes_sent).add_bytes("Received", access.bytes_received);
  }

  const Sources& sources_;
  RankSpan ranks_;
  LaneSet& lanes_;
  Companions<CollectivePart> parts_;
  Companions<OneSided> accesses_;
  Companions<FileAccess> file_accesses_;
  std::span<const MpiPoll> polls_;
  StringSet reads_clock_;
  FlatMap<std::pair<Rank, std::uint64_t>, const Site*> sites_;
};

}  // namespace

void add_calls(const Sources& sources, RankSpan ranks, LaneSet& lanes) {
  CallLanes(sources, ranks, lanes).add_all();
}

}  // namespace tcmpi::lanes

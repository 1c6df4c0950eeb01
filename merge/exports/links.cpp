#include "exports/links.hpp"

#include "parallel/sort.hpp"

namespace tcmpi::exports {
namespace {

using timeline::CollectivePart;
using timeline::Message;

class MpiLinker {
 public:
  MpiLinker(const Excerpt& excerpt, const Communicators& communicators)
      : excerpt_(excerpt),
        communicators_(communicators),
        calls_(excerpt.rows<timeline::MpiCall>()) {}

  void link_messages() {
    for (const Message& message : excerpt_.rows<Message>()) {
      const bool sent =
          has(message.send_call) && calls_[message.send_call].start >= excerpt_.window().start;
      const bool received = has(message.receive_end_call) &&
                            end_of(calls_[message.receive_end_call]) <= excerpt_.window().end;
      const bool whole = sent && received &&
                         communicators_.seat_of(message.communicator, message.sender) &&
                         communicators_.seat_of(message.communicator, message.receiver);
      if (sent || received) ++(whole ? whole_messages : loose_messages);
      const RowId row = excerpt_.id_of(message);
      const bool sent_at_once = message.send_call == message.send_end_call;
      add(message.send_call, row, Role::sends, whole, sent_at_once);
      if (!sent_at_once) add(message.send_end_call, row, Role::ends_send, whole);
      const bool received_at_once = message.receive_call == message.receive_end_call;
      if (!received_at_once) add(message.receive_call, row, Role::posts_receive, whole);
      add(message.receive_end_call, row, Role::receives, whole, received_at_once,
          has(message.receive_call));
    }
  }

  void link_collectives() {
    const auto& collectives = excerpt_.rows<timeline::Collective>();
    std::vector<std::uint32_t> parts(collectives.size());
    for (const CollectivePart& part : excerpt_.rows<CollectivePart>()) {
      if (has(part.call) && has(part.end_call)) ++parts[part.collective];
    }
    for (const CollectivePart& part : excerpt_.rows<CollectivePart>()) {
      const timeline::Collective& collective = collectives[part.collective];
      const bool whole = has(part.call) && has(part.end_call) &&
                         collective.state != timeline::CollectiveState::mismatched &&
                         parts[part.collective] == communicators_.size_of(collective.communicator);
      const bool at_once = part.call == part.end_call;
      add(part.call, excerpt_.id_of(part), Role::joins, whole, at_once);
      if (!at_once) add(part.end_call, excerpt_.id_of(part), Role::ends_collective, whole);
    }
  }

  void link_accesses() {
    for (const timeline::OneSided& access : excerpt_.rows<timeline::OneSided>()) {
      add(access.call, excerpt_.id_of(access), Role::accesses_window,
          communicators_.seat_of(access.communicator, access.target).has_value());
    }
    for (const timeline::FileAccess& access : excerpt_.rows<timeline::FileAccess>()) {
      add(access.call, excerpt_.id_of(access), Role::accesses_file, false);
    }
  }

  std::vector<Link> links;
  std::uint64_t whole_messages = 0;
  std::uint64_t loose_messages = 0;

 private:
  [[nodiscard]] bool has(RowId call) const { return call != no_row && excerpt_.has(calls_[call]); }

  void add(RowId call, RowId row, Role role, bool whole, bool at_once = false, bool posted = true) {
    if (has(call)) links.push_back({call, row, role, whole, at_once, posted});
  }

  const Excerpt& excerpt_;
  const Communicators& communicators_;
  const std::vector<timeline::MpiCall>& calls_;
};

std::vector<Link> link_launches(const Excerpt& excerpt) {
  std::vector<Link> links;
  const auto add_all = [&](const auto& works, Role role) {
    for (const auto& work : works) {
      if (!excerpt.has(work) || !has_launch(excerpt, work)) continue;
      links.push_back({work.call, excerpt.id_of(work), role, true, false, true});
    }
  };
  add_all(excerpt.rows<timeline::Kernel>(), Role::launches_kernel);
  add_all(excerpt.rows<timeline::Copy>(), Role::launches_copy);
  return links;
}

}  // namespace

Links::Links(std::vector<Link> links) : links_(std::move(links)) {
  if (links_.size() > 1) parallel::sort_by_start(links_);
}

std::span<const Link> Links::of(RowId call) {
  while (next_ > 0 && links_[next_ - 1].start >= call) --next_;
  while (next_ < links_.size() && links_[next_].start < call) ++next_;
  const std::size_t first = next_;
  while (next_ < links_.size() && links_[next_].start == call) ++next_;
  return std::span(links_).subspan(first, next_ - first);
}

CallLinks link_calls(const Excerpt& excerpt, const Communicators& communicators) {
  MpiLinker mpi(excerpt, communicators);
  mpi.link_messages();
  mpi.link_collectives();
  mpi.link_accesses();
  return {Links(std::move(mpi.links)), Links(link_launches(excerpt)), mpi.whole_messages,
          mpi.loose_messages};
}

}  // namespace tcmpi::exports

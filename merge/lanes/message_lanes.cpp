// A message is in the lanes of both its ranks, so that either shows it without the other.
#include "lanes/sources.hpp"

namespace tcmpi::lanes {

void add_messages(const Sources& sources, RankSpan ranks, LaneSet& lanes) {
  using timeline::MessageState;
  const auto thread_of = [&](timeline::RowId call) {
    return call != timeline::no_row ? sources.rows<timeline::MpiCall>()[call].thread : 0;
  };
  for (const timeline::Message& message : sources.rows<timeline::Message>()) {
    if (!ranks.has(message.sender) && !ranks.has(message.receiver)) continue;
    const ThreadId sender = thread_of(message.send_call);
    const ThreadId receiver = thread_of(message.receive_end_call);
    const auto add_end = [&](Rank rank, NameId name, ThreadId own, Rank peer, ThreadId other) {
      if (!ranks.has(rank) || own == 0) return;
      const auto make_label = [&] {
        Label label{Kind::message, name, "", {}, own, peer, other};
        label.facts.add_bytes("Size", message.bytes).add("Tag", std::to_string(message.tag));
        if (is_unmatched(message.state)) label.facts.add("Matched", "no");
        if (message.state == MessageState::backwards) {
          label.facts.add("Clocks", "it seems to arrive before it is sent");
        }
        return label;
      };
      lanes.only({rank, Role::messages})
          .add(label_key(name, own, peer, other, message.bytes, message.tag, message.state),
               make_label, {interval_of(message)});
    };
    add_end(message.sender, sources.own_names.sent, sender, message.receiver, receiver);
    add_end(message.receiver, sources.own_names.received, receiver, message.sender, sender);
  }
}

}  // namespace tcmpi::lanes

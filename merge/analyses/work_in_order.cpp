#include "analyses/work_in_order.hpp"

namespace tcmpi::analyses {

std::vector<Nanos> find_completions(const Scope& scope) {
  using timeline::no_row;
  const auto& calls = scope.rows<timeline::MpiCall>();
  std::vector<Nanos> completions(calls.size());
  const auto add = [&](timeline::RowId posted, timeline::RowId completed) {
    if (posted == no_row) return;
    const Nanos end = end_of(calls[completed != no_row ? completed : posted]);
    completions[posted] = std::max(completions[posted], end);
  };
  for (const timeline::Message& message : scope.rows<timeline::Message>()) {
    add(message.send_call, message.send_end_call);
    add(message.receive_call, message.receive_end_call);
  }
  for (const auto& part : scope.rows<timeline::CollectivePart>()) add(part.call, part.end_call);
  for (const auto& access : scope.rows<timeline::OneSided>()) add(access.call, no_row);
  return completions;
}

}  // namespace tcmpi::analyses

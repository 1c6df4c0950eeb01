// The steps that are made of messages.
#pragma once

#include "messages.hpp"

inline void transfer(const Message& message) {
  if (rank == message.from) rank == message.to ? start_send(message) : send(message);
  if (rank == message.to) receive(message);
}

/// Several between the same two ranks, so that a channel has more than one under way.
inline void some_messages() {
  const Message first = plan_message();
  transfer(first);
  for (int more = plan.below(4); more > 0; --more) {
    transfer(plan_message(first.comm, first.from, first.to));
  }
}

/// A message the other way says that the receive is posted.
inline void ready_send() {
  const Message message = plan_message_to_another();
  const Message go_ahead = plan_message(message.comm, message.to, message.from);
  if (rank == message.to) {
    start_receive(message);
    send(go_ahead);
  } else if (rank == message.from) {
    const Incoming incoming(go_ahead);
    incoming.post(COUNTED(MPI_Recv), MPI_STATUS_IGNORE);
    send(message, true);
  }
}

inline void swap_messages() {
  Message there = plan_message_to_another();
  Message back = plan_message(there.comm, there.to, there.from);
  there.width = back.width = 1;
  if (rank == back.from) std::swap(there, back);
  if (rank != there.from) return;
  const Outgoing outgoing(there);
  const Incoming incoming(back);
  const auto call = COUNTED(MPI_Sendrecv);
  call(outgoing.buffer, there.count, MPI_INT, there.comm.address(there.to), there.tag,
       incoming.buffer, incoming.room, MPI_INT, incoming.source, incoming.tag, there.comm.handle,
       MPI_STATUS_IGNORE);
  note("send", there, call.name);
  note("receive", back, call.name);
  incoming.check()();
}

/// Starts the request and returns the name of the call that did.
inline const char* start(MPI_Request& request) {
  if (own.one_in(2)) {
    COUNTED(MPI_Start)(&request);
    return "MPI_Start";
  }
  COUNTED(MPI_Startall)(1, &request);
  return "MPI_Startall";
}

inline void send_repeatedly(Message message, int times) {
  const std::array modes{COUNTED(MPI_Send_init), COUNTED(MPI_Bsend_init), COUNTED(MPI_Ssend_init)};
  const Outgoing outgoing(message);
  MPI_Request request = MPI_REQUEST_NULL;
  outgoing.pass_to(modes[own.below(3)], &request);
  for (; times > 0; --times, ++message.id) {
    std::fill_n(outgoing.buffer, 2 * message.length(), message.id);
    note("send", message, start(request));
    complete({{request}});
  }
  COUNTED(MPI_Request_free)(&request);
}

inline void receive_repeatedly(Message message, int times) {
  const Incoming incoming(message);
  MPI_Request request = MPI_REQUEST_NULL;
  incoming.pass_to(COUNTED(MPI_Recv_init), &request);
  for (; times > 0; --times, ++message.id) {
    note("receive", message, start(request));
    complete({{request, incoming.check()}});
  }
  COUNTED(MPI_Request_free)(&request);
}

inline void persistent_messages() {
  const Message message = plan_message_to_another();
  const int times = plan.below(4);
  last_message_id += times;
  if (rank == message.from) send_repeatedly(message, times);
  if (rank == message.to) receive_repeatedly(message, times);
}

/// The order of arrival is left to MPI here, and only the contents say which message came.
inline void race() {
  const Communicator comm = intra_communicator(3);
  const int to = plan.pick(comm.group);
  std::map<int, Message> messages;
  for (const int from : comm.group) {
    if (from == to) continue;
    Message message = plan_message(comm, from, to);
    message.count = 1 + plan.below(200);
    if (rank == from) send(message);
    messages.emplace(message.id, message);
  }
  for (std::size_t left = rank == to ? messages.size() : 0; left > 0; --left) {
    constexpr int room = 1000;
    int* const buffer = integers(room, untouched);
    const auto call = COUNTED(MPI_Recv);
    call(buffer, room, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm.handle, MPI_STATUS_IGNORE);
    const Message& message = messages.at(buffer[0]);
    note("receive", message, call.name);
    require_arrived(buffer, message.id, message.length());
  }
  // Keeps later messages out of the race.
  if (comm.mine()) barrier(comm.handle);
}

inline void not_messages() {
  const Message unsent = plan_message();
  if (rank != unsent.to) return;
  const auto comm = unsent.comm.handle;
  const int source = own.one_in(2) ? MPI_ANY_SOURCE : unsent.comm.address(unsent.from);
  std::array<MPI_Request, 3> requests{};
  COUNTED(MPI_Send)(integers(3), 3, MPI_INT, MPI_PROC_NULL, 0, comm);
  COUNTED(MPI_Isend)(integers(3), 3, MPI_INT, MPI_PROC_NULL, 0, comm, &requests[0]);
  COUNTED(MPI_Irecv)(integers(3), 3, MPI_INT, MPI_PROC_NULL, 0, comm, &requests[1]);
  COUNTED(MPI_Irecv)(integers(3), 3, MPI_INT, source, tag_of_no_message, comm, &requests[2]);
  COUNTED(MPI_Cancel)(&requests[2]);
  for (const auto request : requests) open_requests.push_back({request});
}

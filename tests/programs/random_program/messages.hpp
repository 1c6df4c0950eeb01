// The ways to send and receive a message. Each is filled with its id, so that the receiver can tell
// that MPI paired the ends as the plan did.
#pragma once

#include "communicators.hpp"
#include "requests.hpp"

constexpr int shared_tags = 2;
constexpr int tag_of_no_message = 99;
constexpr int untouched = -1;

struct Message {
  [[nodiscard]] int length() const { return count * width; }

  int id;
  Communicator comm;
  int from;
  int to;
  int tag;
  int count;
  int width;
};

inline int last_message_id = 0;

inline Message plan_message(const Communicator& comm, int from, int to) {
  // A tag that only this sender uses leaves MPI_ANY_SOURCE no choice.
  const int tag = plan.one_in(3) ? shared_tags + from : plan.below(shared_tags);
  int count = 1 + plan.below(200);
  if (plan.one_in(10)) count = 0;
  if (plan.one_in(20)) count += 5000;  // too large to be sent eagerly
  const int width = plan.one_in(4) ? 2 + plan.below(3) : 1;
  return {++last_message_id, comm, from, to, tag, count, width};
}

inline Message plan_message() {
  const Communicator comm = any_communicator();
  int from = plan.pick(comm.group);
  int to = plan.pick(comm.inter() ? comm.other_group : comm.group);
  if (plan.one_in(2)) std::swap(from, to);
  return plan_message(comm, from, to);
}

inline Message plan_message_to_another() {
  while (true) {
    Message message = plan_message();
    if (message.from != message.to) return message;
  }
}

/// To be called right after the call that posted this `end` of the message.
inline void note(const char* end, const Message& message, const char* call) {
  ledger << "entry=" << end << " id=" << message.id << " from=" << message.from
         << " to=" << message.to << " tag=" << message.tag
         << " bytes=" << bytes_of(message.length()) << " call=" << call << " recorded=" << recording
         << '\n';
}

inline void require_arrived(const int* buffer, int id, int length) {
  require(std::count(buffer, buffer + length, id) == length && buffer[length] == untouched);
}

/// The arguments of a send.
struct Outgoing {
  explicit Outgoing(const Message& planned)
      : message(planned), buffer(integers(2 * planned.length(), planned.id)) {}

  void pass_to(auto call, auto... more) const {
    const Datatype type(message.width, 2);
    call(buffer, message.count, type.handle(), message.comm.address(message.to), message.tag,
         message.comm.handle, more...);
  }

  void post(auto call, auto... more) const {
    pass_to(call, more...);
    note("send", message, call.name);
  }

  const Message& message;
  int* buffer;
};

/// The arguments of a receive, often with wildcards and with more room than the message needs.
struct Incoming {
  explicit Incoming(const Message& planned)
      : message(planned),
        room(planned.length() + 5 * own.below(3)),
        buffer(integers(room, untouched)),
        source(planned.comm.address(planned.from)),
        tag(planned.tag) {
    if (tag >= shared_tags && !own.one_in(3)) {
      source = MPI_ANY_SOURCE;
    } else if (own.one_in(3)) {
      tag = MPI_ANY_TAG;
    }
  }

  void pass_to(auto call, auto last) const {
    call(buffer, room, MPI_INT, source, tag, message.comm.handle, last);
  }

  void post(auto call, auto last) const {
    pass_to(call, last);
    note("receive", message, call.name);
  }

  [[nodiscard]] std::function<void()> check() const {
    return [data = buffer, id = message.id, length = message.length()] {
      require_arrived(data, id, length);
    };
  }

  const Message& message;
  int room;
  int* buffer;
  int source;
  int tag;
};

inline void start_send(const Message& message, bool ready = false) {
  const std::array modes{COUNTED(MPI_Isend), COUNTED(MPI_Ibsend), COUNTED(MPI_Issend)};
  MPI_Request request = MPI_REQUEST_NULL;
  Outgoing(message).post(ready ? COUNTED(MPI_Irsend) : modes[own.below(3)], &request);
  if (own.one_in(6)) {
    COUNTED(MPI_Request_free)(&request);
  } else {
    open_requests.push_back({request});
  }
}

inline void send(const Message& message, bool ready = false) {
  if (own.one_in(2)) return start_send(message, ready);
  const std::array modes{COUNTED(MPI_Send), COUNTED(MPI_Bsend), COUNTED(MPI_Ssend)};
  Outgoing(message).post(ready ? COUNTED(MPI_Rsend) : modes[own.below(3)]);
}

inline void start_receive(const Message& message) {
  const Incoming incoming(message);
  MPI_Request request = MPI_REQUEST_NULL;
  incoming.post(COUNTED(MPI_Irecv), &request);
  open_requests.push_back({request, incoming.check()});
}

inline MPI_Message probe(const Incoming& incoming) {
  const auto comm = incoming.message.comm.handle;
  MPI_Message found = MPI_MESSAGE_NULL;
  if (own.one_in(2)) {
    COUNTED(MPI_Mprobe)(incoming.source, incoming.tag, comm, &found, MPI_STATUS_IGNORE);
    note("receive", incoming.message, "MPI_Mprobe");
    return found;
  }
  const auto poll = COUNTED(MPI_Improbe);
  for (int flag = 0; flag == 0; std::this_thread::yield()) {
    poll.without_pause(incoming.source, incoming.tag, comm, &flag, &found, MPI_STATUS_IGNORE);
  }
  note("receive", incoming.message, poll.name);
  return found;
}

inline void receive_probed(const Message& message) {
  const Incoming incoming(message);
  MPI_Message found = probe(incoming);
  if (own.one_in(2)) {
    COUNTED(MPI_Mrecv)(incoming.buffer, incoming.room, MPI_INT, &found, MPI_STATUS_IGNORE);
    return incoming.check()();
  }
  MPI_Request request = MPI_REQUEST_NULL;
  COUNTED(MPI_Imrecv)(incoming.buffer, incoming.room, MPI_INT, &found, &request);
  open_requests.push_back({request, incoming.check()});
}

inline void receive(const Message& message) {
  if (own.one_in(2)) return start_receive(message);
  // MPICH 4.0 over UCX can abort in the MPI_Mrecv of a rank's message to itself.
  if (message.from != rank && own.one_in(2)) return receive_probed(message);
  const Incoming incoming(message);
  MPI_Status status;
  incoming.post(COUNTED(MPI_Recv), own.one_in(2) ? MPI_STATUS_IGNORE : &status);
  incoming.check()();
}

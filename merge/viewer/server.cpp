#include "viewer/server.hpp"

#include <fmt/core.h>
#include <httplib.h>
#include <sys/random.h>

#include <csignal>

#include "base/error.hpp"
#include "viewer/document.hpp"
#include "viewer/wishes.hpp"

namespace tcmpi::viewer {
namespace {

using httplib::Request;
using httplib::Response;
using httplib::Server;

constexpr const char* loopback = "127.0.0.1";
// Each open connection holds one, and a browser keeps up to six.
constexpr std::size_t threads = 64;
constexpr std::size_t most_request_bytes = 1 << 20;

enum Status : std::uint16_t {
  bad_request = 400,
  forbidden = 403,
  not_found = 404,
};

std::string make_token() {
  std::array<std::uint64_t, 2> bits{};
  if (getentropy(bits.data(), sizeof bits) != 0) throw os_error("cannot make a token");
  return fmt::format("{:016x}{:016x}", bits[0], bits[1]);
}

/// In a time that does not tell how much of it is right.
bool is_token(std::string_view given, std::string_view token) {
  if (given.size() != token.size()) return false;
  unsigned difference = 0;
  for (std::size_t at = 0; at < token.size(); ++at) difference |= given[at] ^ token[at];
  return difference == 0;
}

void refuse(Response& response, Status status, const char* why) {
  response.status = status;
  response.set_header("Connection", "close");  // the request's body may be unread
  response.set_content(why, "text/plain");
}

/// Through a provider, since the library would else compress it, which takes seconds.
void send(Response& response, std::shared_ptr<const std::string> body, const char* type) {
  const std::size_t size = body->size();
  response.set_content_provider(
      size, type,
      [body = std::move(body)](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
        return sink.write(body->data() + offset, length);
      });
}

void send_pages(const DerivedFile& file, const Request& request, Response& response) {
  const std::optional<std::vector<Wish>> wishes = read_wishes(request.body);
  if (!wishes) return refuse(response, bad_request, "This is no list of pages.\n");
  std::optional<std::string> pages = fulfil(*wishes, file);
  if (!pages) return refuse(response, not_found, "The timeline is damaged; merge the run again.\n");
  send(response, std::make_shared<std::string>(std::move(*pages)), "application/octet-stream");
}

void configure(Server& server) {
  server.new_task_queue = [] { return new httplib::ThreadPool(threads); };
  // The library's own choice, SO_REUSEPORT, would let two servers share a port unawares.
  server.set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  server.set_tcp_nodelay(true);
  server.set_keep_alive_max_count(10'000);
  server.set_payload_max_length(most_request_bytes);
  server.set_default_headers({{"Cache-Control", "no-store"},
                              {"Referrer-Policy", "no-referrer"},
                              {"X-Content-Type-Options", "nosniff"},
                              {"X-Frame-Options", "DENY"}});
}

}  // namespace

void require_server() {}

void serve(const DerivedFile& file, int port,
           const std::function<void(int, const std::string&)>& when_listening) {
  std::signal(SIGPIPE, SIG_IGN);
  const std::string token = make_token();
  const auto document =
      std::make_shared<const std::string>(render_document(file.summary, file.ranks, "null"));
  Server server;
  configure(server);
  // No cookie stands in for the token: a browser sends those to every port of the host.
  server.set_pre_routing_handler([&](const Request& request, Response& response) {
    if (!is_token(request.get_param_value("token"), token)) {
      refuse(response, forbidden, "Open the whole URL that tcmpi view printed, with its token.\n");
    } else if (!request.ranges.empty() || request.has_header("Transfer-Encoding")) {
      refuse(response, bad_request, "Ranges and chunks are not served.\n");
    } else {
      return Server::HandlerResponse::Unhandled;
    }
    return Server::HandlerResponse::Handled;
  });
  server.Get("/", [&](const Request& /*request*/, Response& response) {
    send(response, document, "text/html; charset=utf-8");
  });
  server.Post("/pages", [&](const Request& request, Response& response) {
    send_pages(file, request, response);
  });
  const int bound = port == 0 ? server.bind_to_any_port(loopback)
                              : (server.bind_to_port(loopback, port) ? port : -1);
  if (bound < 0) throw os_error(fmt::format("cannot listen on {}:{}", loopback, port));
  when_listening(bound, token);
  if (!server.listen_after_bind()) throw os_error("cannot take connections");
}

}  // namespace tcmpi::viewer

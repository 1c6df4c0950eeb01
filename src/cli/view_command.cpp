#include <fmt/core.h>
#include <pwd.h>

#include "base/posix.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/resource_options.hpp"
#include "cli/table_options.hpp"
#include "viewer/publish.hpp"
#include "viewer/server.hpp"

namespace tcmpi::cli {
namespace {

std::string tunnel_command(int port) {
  const passwd* const account = getpwuid(getuid());
  const std::string user = account != nullptr ? std::string(account->pw_name) + "@" : "";
  const std::string host = host_name();
  // A compute node is reached through the node from which its job was sent.
  const std::string login = environment("SLURM_SUBMIT_HOST");
  const std::string jump = login.empty() || login == host ? "" : " -J " + shell_word(user + login);
  return fmt::format("ssh -N -L {0}:127.0.0.1:{0}{1} {2}", port, jump, shell_word(user + host));
}

}  // namespace

int view_command(const Words& words) {
  CLI::App app("Serves a run's report and timeline to a browser, down to the single event.",
               "tcmpi view");
  app.footer("It listens on the loopback address only, and wants the token in the URL it prints.");
  std::string run;
  int port = 0;
  app.add_option("RUN", run, "The run's directory, or a timeline file")->required();
  app.add_option("--port", port, "By default any that is free")
      ->type_name("N")
      ->check(CLI::Range(0, int{UINT16_MAX}).description(""));
  ResourceOptions resources(app);
  if (!parse(app, words)) return 0;
  viewer::require_server();
  resources.apply(run);
  const viewer::DerivedFile file =
      resources.run([&] { return viewer::open_for_viewing(run, resources.scratch()); });
  viewer::serve(file, port, [](int bound, const std::string& token) {
    print(
        fmt::format("Open this in a browser:\n  http://127.0.0.1:{}/?token={}\n"
                    "On another machine, first run there:\n  {}\nCtrl-C stops the server.\n",
                    bound, token, printable(tunnel_command(bound))));
  });
  return 0;
}

}  // namespace tcmpi::cli

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "launcher/scratch.hpp"

namespace tcmpi::cli {

int gather_command(const Words& words) {
  CLI::App app("Moves into RUN what its killed ranks have left in this host's --scratch.",
               "tcmpi --gather");
  std::string run;
  std::string copies;
  app.add_option("RUN", run, "The run's directory")->required();
  app.add_option("--copy", copies, "Copy the journals here instead, also those of a live job")
      ->type_name("DIR");
  if (!parse(app, words)) return 0;
  if (!copies.empty()) {
    std::error_code error;
    // A copy in the run would be taken for the rank's own file.
    if (std::filesystem::equivalent(run, copies, error)) {
      throw Error("--copy needs a directory other than the run's", Error::usage);
    }
    std::filesystem::create_directories(copies, error);
    if (error) throw os_error("cannot make the directory " + copies, error.value());
  }
  const launcher::Gathered gathered =
      copies.empty() ? launcher::gather(run) : launcher::gather_copies(run, copies);
  if (gathered.files > 0) {
    tell_user("gathered " + counted(gathered.files, "journal") + " from " + host_name());
  }
  if (gathered.at_work > 0) {
    tell_user("left the files of " + counted(gathered.at_work, "running rank") + " on " +
              host_name() + "; --copy DIR shows how far they are");
  }
  for (const std::string& failure : gathered.failures) tell_user(failure);
  return gathered.failures.empty() ? 0 : Error::failure;
}

}  // namespace tcmpi::cli

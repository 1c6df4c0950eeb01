#include "exports/formats.hpp"
#include "exports/otf2/definitions.hpp"
#include "exports/otf2/events.hpp"
#include "exports/otf2/records.hpp"

namespace tcmpi::exports::otf2 {
namespace {

/// The command and the warnings, so that they travel with the trace.
std::string describe_run(const timeline::Timeline& timeline) {
  std::string text = timeline.info.command;
  if (timeline.info.complete == 0) text += "; the run is incomplete";
  for (const timeline::Warning& warning : timeline.rows<timeline::Warning>()) {
    text += "; " + timeline.text(warning.text);
  }
  return exportable(text);
}

}  // namespace

void require_library() {}

Tally write(const Excerpt& excerpt, const Destination& destination) {
  Contents contents(excerpt);
  Tally tally = gather_events(contents);
  const Locations locations(excerpt, contents.tracks);
  destination.fill([&](const std::filesystem::path& directory) {
    Archive archive(directory, destination, excerpt.ranks().size());
    archive.check(
        OTF2_Archive_SetDescription(archive.get(), describe_run(excerpt.timeline()).c_str()));
    write_records(archive, contents, locations);
    write_definitions(archive, contents, locations);
    archive.close();
  });
  return tally;
}

}  // namespace tcmpi::exports::otf2

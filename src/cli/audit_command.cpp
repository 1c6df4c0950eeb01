#include <cmath>
#include <map>
#include <sstream>

#include "audit/audit.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/resource_options.hpp"
#include "cli/table_options.hpp"
#include "files/merge_run.hpp"
#include "reports/reports.hpp"

namespace tcmpi::cli {
namespace {

/// The items of an option that takes lists with commas, and may be repeated.
Words items_of(const CLI::Option& option) {
  Words items;
  for (const std::string& list : option.results()) {
    std::istringstream stream(list + ",");
    for (std::string item; std::getline(stream, item, ',');) items.push_back(item);
  }
  return items;
}

/// `names` are those of the enumeration's values, of which the first `count` may be chosen.
template <class Enum, std::size_t Count>
Enum parse_name(const std::string& word, const std::array<const char*, Count>& names,
                const std::string& complaint, std::size_t count = Count) {
  std::string known;
  for (std::size_t index = 0; index < count; ++index) {
    if (word == names[index]) return static_cast<Enum>(index);
    known += (index == 0 ? "" : ", ") + std::string(names[index]);
  }
  throw Error(complaint + " '" + word + "'; there are " + known, Error::usage);
}

/// The case matters: GB/s is eight times Gb/s.
double parse_rate(const std::string& text) {
  std::map<std::string, double> prefixes{{"", 1}, {"k", 1e3}};
  double decimal = 1;
  double binary = 1;
  for (const std::string letter : {"K", "M", "G", "T"}) {
    prefixes[letter] = decimal *= 1000;
    prefixes[letter + "i"] = binary *= 1024;
  }
  std::map<std::string, double> units;
  for (const auto& [prefix, factor] : prefixes) {
    units[prefix + "B/s"] = factor;
    for (const char* bits : {"b/s", "bit/s", "bps"}) units[prefix + bits] = factor / 8;
  }
  char* rest = nullptr;
  const double number = std::strtod(text.c_str(), &rest);
  const auto unit = units.find(rest);
  if (unit == units.end() || !(number > 0) || !std::isfinite(number * unit->second)) {
    throw Error("--expect takes a rate such as 20GB/s, 1.5GiB/s or 400Gbit/s, not '" + text + "'",
                Error::usage);
  }
  return number * unit->second;
}

audit::Expectation parse_expectation(const std::string& item) {
  const std::size_t equals = item.find('=');
  if (equals == std::string::npos) {
    throw Error("--expect takes [LAYER:]PATH=RATE, such as nvlink=200GB/s, not '" + item + "'",
                Error::usage);
  }
  std::string path = item.substr(0, equals);
  audit::Expectation expectation;
  if (const std::size_t colon = path.find(':'); colon != std::string::npos) {
    expectation.layer = parse_name<audit::Layer>(path.substr(0, colon), audit::layer_names,
                                                 "--expect knows no layer");
    path.erase(0, colon + 1);
  }
  expectation.path = parse_name<audit::Path>(path, audit::path_names, "--expect knows no path",
                                             static_cast<std::size_t>(audit::Path::unknown));
  expectation.bytes_per_second = parse_rate(item.substr(equals + 1));
  return expectation;
}

}  // namespace

int audit_command(const Words& words) {
  CLI::App app("Says which GPU or rank sent how much to which, over what, and how fast.",
               "tcmpi audit");
  app.footer(
      "Paths: same_gpu, nvlink, pcie, shared_memory, network. Layers: mpi, nccl, cuda.\n"
      "The exit status is 3 where the run fails --expect or --fail-on.");
  TableOptions options(app);  // NOLINT(misc-const-correctness): parsing fills it
  const CLI::Option* expect =
      app.add_option("--expect",
                     "Each pair's least rate, such as nvlink=200GB/s,nccl:network=20GB/s")
          ->type_name("LIST")
          ->take_all();
  const CLI::Option* fail_on =
      app.add_option("--fail-on", "Any of slow, staged, unmeasured, unknown-path, incomplete")
          ->type_name("LIST")
          ->take_all();
  ResourceOptions resources(app);
  if (!parse(app, words)) return 0;

  audit::Demands demands;
  for (const std::string& item : items_of(*expect)) {
    demands.expectations.push_back(parse_expectation(item));
  }
  for (const std::string& item : items_of(*fail_on)) {
    demands.fail_on.insert(
        parse_name<audit::Flaw>(item, audit::flaw_names, "--fail-on knows no check"));
  }
  const analyses::Selection selection = options.selection();
  resources.apply(options.run());
  const tables::Report report = resources.run(
      [&] { return audit::audit(files::open_run(options.run()), selection, demands); });
  options.print_tables(report, reports::render_audit_text);

  const tables::Table& failures = report.table("failures");
  if (failures.rows.empty()) return 0;
  if (!options.wants_text()) {
    const std::size_t more = failures.rows.size() - 1;
    tell_user("the audit failed: " + failures.get<std::string>(0, "message") +
              (more > 0 ? "; " + std::to_string(more) + " more are in the table failures" : ""));
  }
  return checks_failed;
}

}  // namespace tcmpi::cli

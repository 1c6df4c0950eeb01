#include "status/groups.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "status/wording.hpp"
#include "symbols/code_file.hpp"

namespace tcmpi::status {
namespace {

using record::ThreadState;
using tables::Unit;
using tables::Value;

/// Null where a rank's call says nothing about it.
const ThreadState* shown_thread(const Process& process) {
  const ThreadState* thread = process.telling_thread();
  const bool says_nothing =
      thread == nullptr || thread->doing == record::Doing::busy || process.life == Life::finished;
  return says_nothing ? nullptr : thread;
}

/// By rank. Each file is opened once, and closed before the next.
std::map<Rank, std::string> name_places(const Job& job) {
  std::map<std::pair<std::string, std::string>, std::vector<const Process*>> files;
  for (const Process& process : job.processes) {
    const ThreadState* thread = shown_thread(process);
    if (thread == nullptr || process.text(thread->module).empty()) continue;
    files[{process.text(thread->module), process.text(thread->build_id)}].push_back(&process);
  }
  const auto last_part = [](const std::string& path) { return path.substr(path.rfind('/') + 1); };
  std::map<Rank, std::string> places;
  for (const auto& [name, processes] : files) {
    const symbols::CodeFile file(name.first, name.second, processes.front()->state().realtime);
    std::map<std::uint64_t, std::string> known;
    for (const Process* process : processes) {
      const std::uint64_t address = shown_thread(*process)->address;
      std::string& text = known[address];
      if (text.empty()) {
        const symbols::Place place = file.call_returning_to(address);
        text = place.line != 0 ? fmt::format("{}:{}", last_part(place.file), place.line)
                               : fmt::format("{}+{:#x}", last_part(name.first), address);
        if (!place.function.empty()) text += " in " + place.function;
      }
      places[process->rank()] = text;
    }
  }
  return places;
}

struct Group {
  const Process* first = nullptr;
  std::string where;
  std::string place;
  std::vector<int> ranks;
  std::optional<Nanos> shortest;
  std::optional<Nanos> longest;
};

std::vector<Group> make_groups(const Job& job) {
  std::map<Rank, std::string> places = name_places(job);
  std::map<std::tuple<Life, std::string, std::string>, Group> alike;
  for (const Process& process : job.processes) {
    const std::string where = whereabouts(job, &process);
    const std::string& place = places[process.rank()];
    Group& group = alike[{process.life, where, place}];
    if (group.first == nullptr) group = {&process, where, place, {}, {}, {}};
    group.ranks.push_back(process.rank());
    const ThreadState* thread = shown_thread(process);
    if (thread == nullptr || thread->lasted < 0) continue;
    group.shortest = std::min(group.shortest.value_or(INT64_MAX), thread->lasted);
    group.longest = std::max(group.longest.value_or(0), thread->lasted);
  }
  std::vector<Group> groups;
  groups.reserve(alike.size() + 1);
  for (auto& entry : alike) groups.push_back(std::move(entry.second));
  if (const std::vector<int> absent = job.ranks_without_file(); !absent.empty()) {
    groups.push_back({nullptr, whereabouts(job, nullptr), "", absent, {}, {}});
  }
  std::ranges::sort(groups, {}, [](const Group& group) {
    return std::pair(group.ranks.size(), group.ranks.front());
  });
  return groups;
}

}  // namespace

tables::Table group_table(const Job& job) {
  tables::Table table{.name = "groups",
                      .title = "",
                      .columns = {{"ranks", "ranks"},
                                  {"count", "count"},
                                  {"life", "life"},
                                  {"where", "where"},
                                  {"doing", ""},
                                  {"function", ""},
                                  {"shortest_ns", "for at least", Unit::nanos},
                                  {"longest_ns", "at most", Unit::nanos},
                                  {"place", "called from"}}};
  for (const Group& group : make_groups(job)) {
    const Process* process = group.first;
    const ThreadState* thread = process != nullptr ? process->telling_thread() : nullptr;
    const ThreadState* shown = process != nullptr ? shown_thread(*process) : nullptr;
    table.add({group.ranks, group.ranks.size(),
               process != nullptr ? name_of(process->life) : "unknown", group.where,
               thread != nullptr ? Value(name_of(thread->doing)) : Value(),
               shown != nullptr ? Value(process->text(shown->function)) : Value(), group.shortest,
               group.longest, group.place.empty() ? Value() : Value(group.place)});
  }
  return table;
}

}  // namespace tcmpi::status

#include "files/run_loader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "base/error.hpp"
#include "base/text.hpp"
#include "files/errands.hpp"
#include "files/rank_reading.hpp"
#include "files/run_survey.hpp"
#include "parallel/tasks.hpp"
#include "store/rank_file.hpp"
#include "store/run_files.hpp"

namespace tcmpi::files {
namespace {

namespace fs = std::filesystem;

/// What came of one rank's files.
struct Outcome {
  std::optional<assembly::Digest> digest{};
  std::vector<std::string> problems{};
  std::size_t files_tried = 0;
};

Outcome read_first_usable(const RunSurvey::Claims& claims) {
  Outcome outcome;
  while (!outcome.digest && outcome.files_tried < claims.files.size()) {
    try {
      RankReading reading = read_rank(claims.files[outcome.files_tried++], claims.rank);
      outcome.digest = std::move(reading.digest);
      if (reading.damage) outcome.problems.push_back(*reading.damage);
    } catch (const Error& error) {
      outcome.problems.emplace_back(error.what());
    }
  }
  return outcome;
}

void take(Outcome& outcome, const RunSurvey::Claims& claims, assembly::Assembler& assembler) {
  assembly::Run& run = assembler.run();
  run.problems.insert(run.problems.end(), outcome.problems.begin(), outcome.problems.end());
  for (const fs::path& further : std::span(claims.files).subspan(outcome.files_tried)) {
    run.remarks.push_back(fmt::format("{} is a further recording of rank {}, and is left out",
                                      further.string(), claims.rank));
  }
  if (outcome.digest) assembler.add(std::move(*outcome.digest));
}

void read_ranks(const std::vector<RunSurvey::Claims>& ranks, assembly::Assembler& assembler) {
  const auto delivery_of = [&](std::size_t index, Outcome outcome) -> parallel::Delivery {
    return [&, index, held = std::make_shared<Outcome>(std::move(outcome))] {
      take(*held, ranks[index], assembler);
    };
  };
  const auto delegate = [&](std::size_t index,
                            team::Link& link) -> std::optional<parallel::Delivery> {
    auto digest = digest_elsewhere(link, ranks[index].files.front(), ranks[index].rank);
    if (!digest) return std::nullopt;
    return delivery_of(index, {.digest = std::move(digest), .files_tried = 1});
  };
  parallel::in_order(
      {.tasks = ranks.size(),
       .run = [&](std::size_t at) { return delivery_of(at, read_first_usable(ranks[at])); },
       .delegate = delegate,
       .label = "reading ranks"});
}

void name_missing_ranks(const fs::path& directory, assembly::Run& run) {
  std::int64_t size = 0;
  for (const Recording& recording : run.recordings) {
    size = std::max(size, recording.info.world_size);
  }
  const auto chosen =
      parse_number_list(run.recordings.front().info.chosen_ranks, store::most_ranks);
  std::vector<int> missing;
  auto next = run.recordings.begin();
  for (int rank = 0; rank < size; ++rank) {
    if (next != run.recordings.end() && next->info.rank == rank) {
      ++next;
    } else if (chosen && !std::binary_search(chosen->begin(), chosen->end(), rank)) {
      run.left_out.push_back(rank);
    } else {
      missing.push_back(rank);
    }
  }
  if (!run.left_out.empty()) {
    run.problems.push_back(fmt::format("--ranks left out {}; reporting on {} of {} ranks",
                                       name_ranks(run.left_out), run.recordings.size(), size));
  }
  if (missing.empty()) return;
  run.problems.push_back(fmt::format("{} no usable file ({}{}); reporting on {} of {} ranks",
                                     name_ranks(missing) + (missing.size() == 1 ? " has" : " have"),
                                     store::rank_file_path(directory, missing.front()).string(),
                                     missing.size() == 1 ? "" : ", ...", run.recordings.size(),
                                     size));
}

}  // namespace

timeline::Timeline load_run(const fs::path& directory) {
  const RunSurvey survey = survey_run(directory);
  assembly::Assembler assembler(survey.ranks.size(), survey.rows);
  assembly::Run& run = assembler.run();
  run.problems = survey.problems;
  read_ranks(survey.ranks, assembler);
  if (run.recordings.empty()) {
    throw Error(run.problems.empty() ? directory.string() + " holds no rank files of tcmpi"
                                     : "no rank file is usable: " + run.problems.front());
  }
  name_missing_ranks(directory, run);
  run.remarks.insert(run.remarks.end(), survey.remarks.begin(), survey.remarks.end());
  return assembler.finish();
}

}  // namespace tcmpi::files

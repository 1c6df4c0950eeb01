#include "diff/limit.hpp"

#include <cctype>

#include "base/error.hpp"
#include "base/quantity.hpp"

namespace tcmpi::diff {
namespace {

using Subject = Limit::Subject;

Error bad_limit(const Limit& limit, const std::string& advice) {
  return Error("--fail-on '" + limit.text + "': " + advice, Error::usage);
}

/// A name can say whose call it is, and then the other source need not have been measured.
std::vector<Kind> kinds_of_call(const std::string& name) {
  if (name.starts_with("MPI")) return {Kind::mpi_call};
  if (name.starts_with("cu")) return {Kind::cuda_call};
  return {Kind::mpi_call, Kind::cuda_call};
}

void parse_subject(const std::string& text, Limit& limit) {
  const std::size_t colon = text.find(':');
  const std::string word = text.substr(0, colon);
  if (colon != std::string::npos) limit.name = text.substr(colon + 1);
  if (word == "finding") throw bad_limit(limit, "finding takes no name and no amount");
  if (word == "elapsed" || word == "efficiency") {
    if (colon != std::string::npos) throw bad_limit(limit, word + " takes no name");
    limit.subject = word == "elapsed" ? Subject::elapsed : Subject::efficiency;
    return;
  }
  limit.subject = Subject::items;
  if (word == "call") limit.kinds = kinds_of_call(limit.name);
  for (const Kind kind : kinds) {
    if (word == name_of(kind)) limit.kinds = {kind};
  }
  if (limit.kinds.empty()) {
    throw bad_limit(limit,
                    "give one limit for each --fail-on, on elapsed, kernel, call, mpi_call, "
                    "cuda_call, nccl, copy, range, efficiency or finding");
  }
  if (colon != std::string::npos && limit.name.empty()) {
    throw bad_limit(limit, "a name must follow the colon");
  }
  if (limit.kinds.front() == Kind::mpi_call &&
      (record::starts_mpi(limit.name) || record::ends_mpi(limit.name))) {
    throw bad_limit(limit, limit.name + " lies outside the run time, and is not compared");
  }
}

void parse_amount(const std::string& text, Limit& limit) {
  constexpr std::int64_t fineness = 1'000'000;
  if (const auto percent = parse_quantity(text, {{"%", fineness}})) {
    limit.in_percent = true;
    limit.amount = static_cast<double>(*percent) / fineness;
    return;
  }
  if (limit.subject == Subject::efficiency) {
    throw bad_limit(limit, "give the points that it may fall, such as efficiency=5%");
  }
  // A bare number could be meant as percent, as a share or as seconds.
  const auto time = parse_duration(text);
  if (!time || std::isalpha(static_cast<unsigned char>(text.back())) == 0) {
    throw bad_limit(limit,
                    "a limit ends in a percentage or a time, such as 5%, elapsed=20ms or "
                    "kernel:NAME=10%");
  }
  limit.amount = static_cast<double>(*time);
}

}  // namespace

Limit parse_limit(const std::string& text) {
  if (text == "finding") return {text, Subject::finding};
  Limit limit{text};
  const std::size_t equals = text.rfind('=');  // a name may have one too
  if (equals != std::string::npos) parse_subject(text.substr(0, equals), limit);
  parse_amount(equals != std::string::npos ? text.substr(equals + 1) : text, limit);
  return limit;
}

}  // namespace tcmpi::diff

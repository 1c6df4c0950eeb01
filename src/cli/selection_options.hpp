#pragma once

#include <CLI/CLI.hpp>

#include "analyses/scope.hpp"

namespace tcmpi::cli {

/// The options that narrow a command to a stretch of time and to some ranks.
class SelectionOptions {
 public:
  explicit SelectionOptions(CLI::App& app);

  /// After parsing.
  [[nodiscard]] analyses::Selection selection() const;

 private:
  CLI::Option* from_;
  CLI::Option* to_;
  const CLI::Option* ranks_;
  const CLI::Option* range_;
};

}  // namespace tcmpi::cli

#pragma once

#include <cstdint>
#include <string>

namespace tcmpi::analyses {

/// A change to the program, whose effect on T is to be predicted.
struct WhatIf {
  enum class Target : std::uint8_t { balanced, instant_network, kernel, range, copy, call };

  Target target = Target::balanced;
  std::string name{};  ///< or a glob
  double times_faster = 1;
  std::string text{};  ///< as the user wrote it
};

/// Such as "balanced" or "kernel:relax=2". Throws a usage error.
WhatIf parse_what_if(const std::string& text);

}  // namespace tcmpi::analyses

#pragma once

#include <libelf.h>

#include <cstdint>
#include <memory>
#include <string>

#include "base/posix.hpp"
#include "base/units.hpp"
#include "symbols/address_map.hpp"

namespace tcmpi::symbols {

/// A path opened with care, since anything may be there. Ask it nothing else if it has a problem.
class ElfFile {
 public:
  explicit ElfFile(std::string path);

  /// Empty for a whole ELF file; else the end of a sentence that starts with the path.
  [[nodiscard]] const std::string& problem() const { return problem_; }

  [[nodiscard]] bool is_loadable() const;
  [[nodiscard]] bool modified_after(Nanos wall_clock) const;
  /// Lower-case hex, or empty.
  [[nodiscard]] std::string build_id() const;
  /// The checksum by which a debug link names a file.
  [[nodiscard]] std::uint32_t checksum() const;
  /// Where the instructions are.
  [[nodiscard]] AddressMap<bool> code() const;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] Elf* elf() const { return elf_.get(); }
  /// A descriptor that the caller owns, or -1.
  [[nodiscard]] int new_descriptor() const;

 private:
  std::string open_and_check();

  std::string path_;
  UniqueFd descriptor_;
  std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, &elf_end};
  timespec modified_{};
  std::string problem_;
};

/// Empty unless `size` is positive, as libdw's are where there is no build id.
std::string build_id_in_hex(const void* bytes, ssize_t size);

}  // namespace tcmpi::symbols

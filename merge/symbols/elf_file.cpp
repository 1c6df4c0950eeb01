#include "symbols/elf_file.hpp"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <zlib.h>

#include <cstring>
#include <string_view>

namespace tcmpi::symbols {
namespace {

std::string why_not_opened(int error) {
  if (error == ENOENT || error == ENOTDIR) return "is missing";
  return std::string("cannot be read: ") + std::strerror(error);
}

/// Linkers put the section headers last, so they are the first to go.
bool is_cut_short(const GElf_Ehdr& header, std::uint64_t size) {
  return header.e_shoff > size ||
         std::uint64_t{header.e_shnum} * header.e_shentsize > size - header.e_shoff;
}

}  // namespace

ElfFile::ElfFile(std::string path) : path_(std::move(path)) { problem_ = open_and_check(); }

std::string ElfFile::open_and_check() {
  // Merely opening a FIFO or a device can block, or disturb whoever uses it.
  struct stat status {};
  if (stat(path_.c_str(), &status) != 0) return why_not_opened(errno);
  if (!S_ISREG(status.st_mode)) return "is not a regular file";
  descriptor_ = UniqueFd(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!descriptor_ || fstat(descriptor_.get(), &status) != 0) return why_not_opened(errno);
  modified_ = status.st_mtim;

  elf_version(EV_CURRENT);
  elf_.reset(elf_begin(descriptor_.get(), ELF_C_READ_MMAP, nullptr));
  GElf_Ehdr header{};
  if (gelf_getehdr(elf(), &header) == nullptr) return "is not an ELF file";
  return is_cut_short(header, status.st_size) ? "is cut short" : "";
}

bool ElfFile::is_loadable() const {
  GElf_Ehdr header{};
  gelf_getehdr(elf(), &header);
  return header.e_type == ET_EXEC || header.e_type == ET_DYN;
}

bool ElfFile::modified_after(Nanos wall_clock) const {
  constexpr std::int64_t slack_seconds = 2;  // a file server has its own clock
  return std::pair<std::int64_t, Nanos>(modified_.tv_sec, modified_.tv_nsec) >
         std::pair(wall_clock / second + slack_seconds, wall_clock % second);
}

std::string ElfFile::build_id() const {
  const void* bytes = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf(), &bytes);
  return build_id_in_hex(bytes, size);
}

std::uint32_t ElfFile::checksum() const {
  std::size_t size = 0;
  const char* bytes = elf_rawfile(elf(), &size);
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes), size);
}

AddressMap<bool> ElfFile::code() const {
  AddressMap<bool> code;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf(), section)) != nullptr;) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) != nullptr && (header.sh_flags & SHF_EXECINSTR) != 0) {
      code.add(header.sh_addr, header.sh_addr + header.sh_size, true);
    }
  }
  return code;
}

int ElfFile::new_descriptor() const { return fcntl(descriptor_.get(), F_DUPFD_CLOEXEC, 0); }

std::string build_id_in_hex(const void* bytes, ssize_t size) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string hex;
  for (ssize_t index = 0; index < size; ++index) {
    const unsigned char byte = static_cast<const unsigned char*>(bytes)[index];
    hex += {digits[byte >> 4], digits[byte & 15]};
  }
  return hex;
}

}  // namespace tcmpi::symbols

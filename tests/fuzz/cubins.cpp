// The collector reads cubins inside the profiled program, where a fault would end the job.
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "choices.hpp"
#include "collectors/machine_code/cubin_file.hpp"
#include "collectors/machine_code/kernel_catalogue.hpp"

namespace tcmpi::fuzz {
namespace {

std::vector<std::string> read_cubins() {
  std::set<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(TCMPI_CUBINS)) {
    if (entry.path().extension() == ".cubin") paths.insert(entry.path());
  }
  require(!paths.empty(), "the cubins have been built");
  std::vector<std::string> cubins;
  for (const std::filesystem::path& path : paths) {
    std::ostringstream bytes;
    bytes << std::ifstream(path).rdbuf();
    cubins.push_back(bytes.str());
  }
  return cubins;
}

struct Part {
  std::size_t offset;
  std::size_t size;
};

/// Most of a cubin is code, where any bytes are as good as others.
std::vector<Part> structure_of(std::string_view cubin) {
  using machine_code::entries_in;
  const Elf64_Ehdr header = entries_in<Elf64_Ehdr>(cubin.substr(0, sizeof header)).front();
  const Part sections{header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)};
  std::vector<Part> parts{{0, sizeof header}, sections, sections, {0, cubin.size()}};
  const machine_code::CubinFile file(cubin);
  for (const char* name : {".symtab", ".strtab", ".shstrtab", ".nv.info", ".nv.callgraph"}) {
    const std::string_view section = file.section_named(name);
    if (section.empty()) continue;
    parts.push_back({static_cast<std::size_t>(section.data() - cubin.data()), section.size()});
  }
  return parts;
}

void run(Choices choose) {
  static const std::vector<std::string> cubins = read_cubins();
  std::string cubin = choose.one_of(cubins);
  const std::vector<Part> parts = structure_of(cubin);
  const std::size_t size = choose.below(8) == 0 ? choose.below(cubin.size()) : cubin.size();
  while (choose.remain()) {
    const Part part = choose.one_of(parts);
    std::string piece = cubin.substr(part.offset, part.size);
    choose.damage(piece);
    cubin.replace(part.offset, piece.size(), piece);
  }
  const std::vector<char> exact(cubin.data(), cubin.data() + size);  // so ASan guards its end
  const auto kernels = machine_code::read_kernels({exact.data(), exact.size()});
  machine_code::KernelCatalogue catalogue;
  catalogue.add(kernels);
  for (const machine_code::KernelCode& kernel : kernels) {
    const record::MmaSet mma = catalogue.find(kernel.name, kernel.registers);
    require(mma == 0 || (mma & record::mma::known) != 0, "a verdict says that it is one");
  }
}

}  // namespace
}  // namespace tcmpi::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tcmpi::fuzz::run({data, size});
  return 0;
}

#include <gtest/gtest.h>
#include <sys/stat.h>

#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <map>

#include "symbols/code_file.hpp"

namespace tcmpi::symbols {
namespace {

namespace fs = std::filesystem;

#ifdef TCMPI_HAS_LIBDW
constexpr bool has_libdw = true;
#else
constexpr bool has_libdw = false;
#endif

Nanos now() { return std::time(nullptr) * second; }

TEST(Demangling, ReadsCppAndFortranAndLeavesTheRest) {
  EXPECT_EQ(demangled("_ZN6solver5relaxEPdi"), "solver::relax(double*, int)");
  EXPECT_EQ(demangled("__halo_swap_MOD_send_all"), "halo_swap::send_all");
  for (const char* plain : {"", "f", "main", "_Z", "_Znot", "a_MOD_b", "___MOD_b", "__a_MOD_"}) {
    EXPECT_EQ(demangled(plain), plain);
  }
}

TEST(WithoutLibdw, EveryFileSaysWhatIsMissing) {
  if (has_libdw) GTEST_SKIP() << "built with libdw";
  const CodeFile file("/proc/self/exe", "", now());
  EXPECT_EQ(file.problem(), "cannot be read without libdw; install it and rebuild tcmpi");
  EXPECT_EQ(file.call_returning_to(0x2000).function, "");
}

/// Builds a sample in a folder of its own. The sample itself says where its calls are.
class CodeFiles : public testing::Test {
 protected:
  struct Call {
    std::uint64_t address = 0;
    int line = 0;
  };

  void SetUp() override {
    std::string name = testing::TempDir() + "tcmpi-symbols-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    folder = fs::canonical(name);
    if (!has_libdw) GTEST_SKIP() << "built without libdw";
    fs::create_directory(folder / "src");
    fs::copy(TCMPI_TEST_PROGRAMS "/symbols_sample.cpp", folder / "src/sample.cpp");
    fs::copy(TCMPI_TEST_PROGRAMS "/symbols_sample.F90", folder / "src/sample.F90");
  }
  void TearDown() override { fs::remove_all(folder); }

  [[nodiscard]] bool succeeds(const std::string& command) const {
    return std::system(("cd -P '" + folder.string() + "' && " + command).c_str()) == 0;
  }
  void run(const std::string& command) const { ASSERT_TRUE(succeeds(command)) << command; }
  [[nodiscard]] bool has(const std::string& tool) const {
    return succeeds("command -v " + tool + " >/dev/null");
  }

  void compile(const std::string& flags, const std::string& compiler = TCMPI_CXX_COMPILER) const {
    run(compiler + " -O2 -fno-optimize-sibling-calls src/sample.cpp -o sample -ldl " + flags);
  }
  void learn_calls(const std::string& program = "./sample") {
    run(program + " >calls");
    std::ifstream lines(folder / "calls");
    for (std::string label; lines >> label;) lines >> calls[label].address >> calls[label].line;
  }
  void build(const std::string& flags, const std::string& compiler = TCMPI_CXX_COMPILER) {
    compile(flags, compiler);
    learn_calls();
  }
  void build_library(const std::string& flags) {
    compile("-shared -fPIC " + flags);
    run(TCMPI_CXX_COMPILER " ./sample -o program");
    learn_calls("./program");
  }
  void split_off_debug_file() const {
    run("objcopy --only-keep-debug sample sample.debug");
    run("objcopy --strip-all --add-gnu-debuglink=sample.debug sample");
  }

  [[nodiscard]] CodeFile open(const std::string& name = "sample") const {
    return {folder / name, "", now()};
  }
  [[nodiscard]] Place place(const std::string& label) const {
    return open().call_returning_to(calls.at(label).address);
  }
  void expect_place(const std::string& label, const std::string& function,
                    const std::string& source = "src/sample.cpp") const {
    const Place found = place(label);
    EXPECT_EQ(found.function, function);
    EXPECT_EQ(found.file, (folder / source).string()) << label;
    EXPECT_EQ(found.line, calls.at(label).line) << label;
  }
  void expect_all_places() const {
    expect_place("exported", "sample::exported()");
    expect_place("inlined", "sample::inlined(int)");
    expect_place("hidden", "sample::hidden()");
  }

  fs::path folder;
  std::map<std::string, Call> calls;
};

TEST_F(CodeFiles, NameTheInnermostFunctionAndItsLine) {
  for (const char* flags : {"-g -fPIE -pie", "-g -fno-PIE -no-pie", "-gdwarf-4 -O0", "-g -gz"}) {
    SCOPED_TRACE(flags);
    build(flags);
    expect_all_places();
  }
}

TEST_F(CodeFiles, MayBeSharedLibraries) {
  build_library("-g");
  expect_all_places();
}

TEST_F(CodeFiles, NeedNoTableOfAddressRanges) {
  build("-g");
  run("objcopy --remove-section=.debug_aranges sample");
  expect_all_places();
}

TEST_F(CodeFiles, MayComeFromClang) {
  if (!has("clang++")) GTEST_SKIP() << "needs clang++";
  build("-g", "clang++");
  expect_all_places();
}

TEST_F(CodeFiles, NameFortranProgramsAndModules) {
  if (!has("gfortran")) GTEST_SKIP() << "needs gfortran";
  run(TCMPI_CXX_COMPILER " -DONLY_REPORT -c src/sample.cpp");
  for (const std::string level : {"-O0", "-O2"}) {
    run("gfortran -g -fno-optimize-sibling-calls src/sample.F90 sample.o -o sample -ldl " + level);
    learn_calls();
    expect_place("program", "weather", "src/sample.F90");
    expect_place("module", "physics::advance", "src/sample.F90");
  }
}

TEST_F(CodeFiles, GiveOnlyTheSymbolWithoutDwarf) {
  build("");
  EXPECT_EQ(place("inlined").function, "sample::exported()");
  EXPECT_EQ(place("inlined").file, "");
  EXPECT_EQ(place("inlined").line, 0);
}

TEST_F(CodeFiles, DoNotNameAStrippedFunctionAfterItsNeighbour) {
  build_library("-s");
  EXPECT_EQ(place("exported").function, "sample::exported()");
  EXPECT_EQ(place("hidden").function, "");
}

TEST_F(CodeFiles, TakeNothingFromCodeThatTheLinkerDiscarded) {
  build("-g -ffunction-sections -Wl,--gc-sections");
  EXPECT_EQ(place("hidden").function, "sample::hidden()");
  for (const auto& [label, call] : calls) {
    const int line = place(label).line;
    EXPECT_TRUE(line == call.line || line == 0) << label << " is not on line " << line;
  }
}

TEST_F(CodeFiles, NameNothingOutsideTheirCode) {
  build("-g");
  for (const std::uint64_t address : {0UL, 1UL, 1UL << 40, ~0UL}) {
    EXPECT_EQ(open().call_returning_to(address).function, "");
    EXPECT_EQ(open().call_returning_to(address).line, 0);
  }
}

TEST_F(CodeFiles, FollowADebugLinkOnlyToTheirOwnDebugFile) {
  for (const std::string id : {"sha1", "none"}) {
    SCOPED_TRACE(id);
    compile("-g -O0 -Wl,--build-id=" + id);
    run("objcopy --only-keep-debug sample other.debug");
    build("-g -Wl,--build-id=" + id);
    split_off_debug_file();
    expect_all_places();

    run("mkdir .debug && mv sample.debug .debug && mkfifo sample.debug");
    expect_all_places();

    run("rm -r .debug sample.debug && cp other.debug sample.debug");
    EXPECT_EQ(place("hidden").function, "");
    EXPECT_EQ(place("hidden").line, 0);
  }
}

TEST_F(CodeFiles, AreNotLookedUpWithDebuginfod) {
  build("-g -Wl,--build-id=0x0123456789abcdef");
  run("mkdir -p server/buildid/0123456789abcdef");
  run("cp sample server/buildid/0123456789abcdef/debuginfo && strip sample");
  setenv("DEBUGINFOD_URLS", ("file://" + (folder / "server").string()).c_str(), 1);
  setenv("DEBUGINFOD_CACHE_PATH", (folder / "cache").c_str(), 1);
  EXPECT_EQ(place("hidden").function, "");
  EXPECT_FALSE(fs::exists(folder / "cache"));
  unsetenv("DEBUGINFOD_URLS");
  unsetenv("DEBUGINFOD_CACHE_PATH");
}

TEST_F(CodeFiles, AreKnownByTheirBuildIdWhateverTheirAge) {
  build("-g -Wl,--build-id=0x0123456789abcdef");
  EXPECT_EQ(CodeFile(folder / "sample", "0123456789abcdef", 0).problem(), "");
  const CodeFile other(folder / "sample", "0123456789abcdee", now());
  EXPECT_EQ(other.problem(), "has changed since the run");
  EXPECT_EQ(other.call_returning_to(calls.at("hidden").address).function, "");
}

TEST_F(CodeFiles, AreKnownByTheirAgeWithoutABuildId) {
  compile("");
  run("touch -d @1000 sample");
  EXPECT_EQ(CodeFile(folder / "sample", "", 998 * second).problem(), "");
  EXPECT_EQ(CodeFile(folder / "sample", "", 998 * second - 1).problem(),
            "has changed since the run");
}

TEST_F(CodeFiles, SayWhatIsThereInstead) {
  compile("-g");
  run("mkfifo fifo && touch empty && head -c 5000 sample >cut");
  run(TCMPI_CXX_COMPILER " -DONLY_REPORT -c src/sample.cpp");
  const std::map<std::string, std::string> problems{
      {"nothing", "is missing"},
      {"fifo", "is not a regular file"},
      {"src", "is not a regular file"},
      {"empty", "is not an ELF file"},
      {"src/sample.cpp", "is not an ELF file"},
      {"cut", "is cut short"},
      {"sample.o", "is not an executable or a shared library"}};
  for (const auto& [name, problem] : problems) {
    EXPECT_EQ(open(name).problem(), problem) << name;
    EXPECT_EQ(open(name).call_returning_to(0x1100).function, "") << name;
  }
}

}  // namespace
}  // namespace tcmpi::symbols

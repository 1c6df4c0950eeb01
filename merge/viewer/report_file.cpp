#include "viewer/report_file.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <fstream>

#include "base/error.hpp"
#include "base/text.hpp"
#include "store/run_files.hpp"
#include "viewer/document.hpp"
#include "viewer/json_text.hpp"
#include "viewer/overview.hpp"

namespace tcmpi::viewer {
namespace {

namespace fs = std::filesystem;

std::string deflated(std::string_view bytes) {
  uLongf size = compressBound(bytes.size());
  std::string packed(size, '\0');
  if (compress2(reinterpret_cast<Bytef*>(packed.data()), &size,
                reinterpret_cast<const Bytef*>(bytes.data()), bytes.size(), Z_BEST_SPEED) != Z_OK) {
    throw std::bad_alloc();
  }
  packed.resize(size);
  return packed;
}

std::string in_base64(std::string_view bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  text.reserve(bytes.size() / 3 * 4 + 4);
  for (; !bytes.empty(); bytes.remove_prefix(std::min<std::size_t>(3, bytes.size()))) {
    std::uint32_t bits = 0;
    for (std::size_t at = 0; at < 3; ++at) {
      bits = bits << 8 | (at < bytes.size() ? static_cast<unsigned char>(bytes[at]) : 0U);
    }
    for (std::size_t at = 0; at < 4; ++at) {
      text += at <= bytes.size() ? digits[bits >> (18 - 6 * at) & 63] : '=';
    }
  }
  return text;
}

void replace_file(const fs::path& path, std::string_view text) {
  const fs::path part = store::unfinished_path(path);
  const Leftover leftover(part);
  std::ofstream file(part, std::ios::binary);
  file.write(text.data(), std::ssize(text));
  file.close();
  if (file && rename(part.c_str(), path.c_str()) == 0) return;
  const int cause = errno;
  unlink(part.c_str());
  throw os_error("cannot write " + path.string(), cause);
}

}  // namespace

std::string render_report(const Derived& derived, const DerivedFile& file, std::size_t most_bytes) {
  // Base64 has four letters for three bytes, and noise grows a little when it is deflated.
  constexpr double bytes_per_letter = 0.74;
  constexpr std::size_t punctuation = 200;
  const std::size_t fixed = render_document(derived.summary, "", "").size() + punctuation;
  const auto room = static_cast<double>(most_bytes - std::min(most_bytes, fixed));
  const Overview overview =
      choose_overview(derived, file, static_cast<std::size_t>(bytes_per_letter * room));
  return render_document(derived.summary, json_list(overview.ranks),
                         fmt::format(R"({{"isWhole":{},"pages":"{}"}})", overview.is_whole,
                                     in_base64(deflated(overview.pages))));
}

void write_report(const fs::path& run, const Derived& derived) {
  const fs::path path = run / store::report_name;
  std::error_code ignored;
  if (fs::exists(fs::symlink_status(path, ignored)) && !store::is_own_report(path)) {
    return tell_user(path.string() + " is not tcmpi's and is kept, so the run has no HTML report");
  }
  const std::optional<DerivedFile> file = DerivedFile::open(run / store::timeline_name);
  if (!file) throw Error("cannot read the timeline back to write " + path.string());
  replace_file(path, render_report(derived, *file));
}

}  // namespace tcmpi::viewer

#pragma once

#include <array>
#include <atomic>

#include "collectors/core/recorder.hpp"

namespace tcmpi::mpi {

using collector::ThreadRecorder;

/// An argument or a result that is only passed on.
using Word = std::uintptr_t;

enum class Role : std::uint8_t {
  timed,   ///< its arguments mean nothing to tcmpi
  body,    ///< it has a row in calls.txt
  steers,  ///< and is needed even where --trace leaves MPI out
  starts,  ///< and starts MPI
};

/// A symbol, and the definition that the program would have reached without tcmpi. It holds the
/// name itself, since thousands of pointers would have to be relocated in every process of the job.
class NextSymbol {
 public:
  constexpr explicit NextSymbol(std::string_view name) {
    for (std::size_t at = 0; at <= name.size(); ++at)
      name_.at(at) = at < name.size() ? name[at] : 0;
  }

  [[nodiscard]] const char* name() const { return name_.data(); }

  /// Another PMPI tool's wrapper or MPI's own function; null where no MPI is loaded.
  void* next() noexcept {
    void* known = next_.load(std::memory_order_relaxed);
    return known != nullptr ? known : find_next();
  }

  /// After next(): whether every caller would have reached that. Plug-ins may each bring their own.
  [[nodiscard]] bool is_global() const { return is_global_.load(std::memory_order_relaxed); }

  /// Where a call from `site` belongs to another MPI than next() does, its definition; else null.
  void* in_callers_own_mpi(void* site) noexcept {
    return is_global() ? nullptr : look_in_callers_own_mpi(site);
  }

 private:
  void* find_next() noexcept;
  void* look_in_callers_own_mpi(void* site) noexcept;

  std::atomic<void*> next_{nullptr};
  std::atomic<bool> is_global_{false};
  std::array<char, 55> name_{};
};

/// One function of MPI, under its C name.
class Function : public NextSymbol {
 public:
  /// A function and its large-count form have the same `family`.
  constexpr Function(std::string_view name, Role role, std::uint32_t family)
      : NextSymbol(name), family_(family), role_(role) {}

  /// The one whose name has this id, or null.
  static Function* named(StringId id) noexcept;
  /// Whether one whose name starts so has been called.
  static bool any_named(std::string_view prefix) noexcept;

  [[nodiscard]] Role role() const { return role_; }
  [[nodiscard]] std::uint32_t family() const { return family_; }

  StringId name_id(ThreadRecorder& recorder) noexcept {
    const StringId known = name_id_.load(std::memory_order_relaxed);
    return known != 0 ? known : store_name(recorder);
  }

 private:
  StringId store_name(ThreadRecorder& recorder) noexcept;

  std::atomic<StringId> name_id_{0};
  std::uint32_t family_;
  Role role_;
  std::atomic<bool> listed_{false};
  Function* named_before_ = nullptr;
};

}  // namespace tcmpi::mpi

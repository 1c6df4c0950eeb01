# shellcheck shell=bash
# What the scripts share. They work from the project's root, whatever the caller's directory.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
build=${TCMPI_BUILD_DIR:-build}

# Installs those of the Debian or Ubuntu packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so these are taken to be installed: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  # On a cluster they may be there under other names, with no root or network to be had.
  "${as_root[@]}" apt-get update -qq || true
  local install=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive
    apt-get install -y -qq --no-install-recommends)
  "${install[@]}" "${missing[@]}" >/dev/null && return
  # One that this release does not have must not keep the others out.
  for package in "${missing[@]}"; do
    "${install[@]}" "$package" >/dev/null ||
      echo "$package could not be installed, so the build must find its own." >&2
  done
}

# shellcheck disable=SC2034 # the scripts use it
build_packages=(g++ cmake ninja-build python3 libopenmpi-dev openmpi-bin libhdf5-dev zlib1g-dev
  libfmt-dev libcli11-dev nlohmann-json3-dev libgtest-dev libdw-dev libisal-dev pkgconf
  libcpp-httplib-dev libprotozero-dev libopen-trace-format2-dev)

has_recent_node() { [[ $(node -p 'parseInt(process.versions.node) >= 20' 2>/dev/null) == true ]]; }

# The page's linters and Playwright. Only they need Node.js, in a newer version than Debian 12's.
install_node_tools() {
  PATH=$(realpath -m "$build/node/bin"):$PATH
  if ! has_recent_node && command -v micromamba >/dev/null; then
    micromamba create -y -q -p "$(realpath -m "$build/node")" -c conda-forge 'nodejs>=20' >/dev/null
  fi
  has_recent_node || install_packages nodejs npm
  if ! has_recent_node; then
    echo "Node.js 20 or later is missing." >&2
    return 1
  fi
  [[ node_modules/.package-lock.json -nt package-lock.json ]] ||
    npm ci --ignore-scripts --no-audit --no-fund >/dev/null
}

# Arguments go to CMake. A build directory that exists keeps its generator.
configure() {
  CMAKE_GENERATOR=Ninja cmake -B "$build" --log-level=WARNING "$@"
}

# Runs a command that was built with sanitizers. A fault aborts, so that it cannot pass for the exit
# status 1 of bad input. Those of GCC 12 and clang 14 need addresses that are not randomised.
sanitized() {
  local fixed_addresses=(setarch -R)
  "${fixed_addresses[@]}" true 2>/dev/null || fixed_addresses=()
  ASAN_OPTIONS=abort_on_error=1:${ASAN_OPTIONS-} UBSAN_OPTIONS=abort_on_error=1:print_stacktrace=1 \
    LSAN_OPTIONS=suppressions=$PWD/tests/leaks.txt:print_suppressions=0 TSAN_OPTIONS=halt_on_error=1 \
    "${fixed_addresses[@]}" "$@"
}

# shellcheck shell=bash
# What the scripts share. All that these print goes to standard error, which leaves standard output
# to weir's results.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=tools/scripts/packages.sh
source "$root/tools/scripts/packages.sh"

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf '%s: error: %s\n' "${0##*/}" "$*" >&2
  exit 2
}

have() { command -v "$1" >/dev/null; }

# Prints the comment that opens the calling script, and exits, if its first argument asks for help.
offer_help() {
  case ${1:-} in
    -h | --help)
      sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
      exit 0
      ;;
  esac
}

# One job a CPU, but no more than memory holds: a compiler takes up to 1.5 GB here.
job_count() {
  local cpus fit
  cpus=$(getconf _NPROCESSORS_ONLN)
  if have nproc; then cpus=$(nproc); fi
  fit=$(awk '/^MemAvailable:/ { print int($2 / 1500000) }' /proc/meminfo 2>/dev/null || true)
  fit=${fit:-$cpus}
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$((fit < 1 ? 1 : fit < cpus ? fit : cpus))}"
}

# configure PRESET [CMAKE_ARGUMENT...]
configure() {
  have cmake || die "cmake is not installed"
  # This applies to a new build folder only, so one made by a plain `cmake -B build` still works.
  if have ninja; then export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi
  cmake -S "$root" --preset "$@" --log-level=WARNING >/dev/null
}

# build PRESET [TARGET...]
build() {
  local preset=$1
  shift
  (cd "$root" && cmake --build --preset "$preset" --parallel "$(job_count)" ${1:+--target} "$@" >&2)
}

# run_tests PRESET [CTEST_ARGUMENT...]
run_tests() {
  (cd "$root" && ctest --parallel "$(job_count)" --preset "$@")
}

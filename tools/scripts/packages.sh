# shellcheck shell=bash disable=SC2034
# The Debian 12 packages that each job needs, and how the missing ones are installed.

build_packages=(g++ cmake ninja-build pkgconf git libabsl-dev libbenchmark-dev libcli11-dev
  libconcurrentqueue-dev libhwloc-dev libpcre2-dev libyaml-cpp-dev nlohmann-json3-dev)
# Further queues to measure against. The build does without any that is absent.
peer_packages=(libatomic-queue-dev libboost-dev libreaderwriterqueue-dev libspdlog-dev libtbb-dev
  libxenium-dev)
test_packages=(git-lfs libasio-dev libgmock-dev libgtest-dev librapidcheck-dev libspdlog-dev python3
  relacy-dev valgrind)
lint_packages=(clang clang-format clang-tidy flake8 mypy shellcheck)
sanitizer_packages=(clang libclang-rt-dev llvm)
arm64_packages=(g++-aarch64-linux-gnu qemu-user)
# Unpacked for ARM64, not installed.
arm64_engine_libraries=(libabsl-dev libc6 libgmock-dev libgtest-dev libpcre2-dev
  librapidcheck-dev libstdc++6)
packaging_packages=(dpkg-dev file)

has_apt() { have apt-get && have dpkg-query; }

missing_packages() {
  local package
  for package in "$@"; do
    dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
      grep -qx installed || echo "$package"
  done | sort -u
}

as_root() {
  if [[ $(id -u) == 0 ]]; then
    "$@"
  elif have sudo; then
    sudo "$@"
  else
    return 1
  fi
}

apt_update() {
  if [[ -n ${apt_lists_updated:-} ]]; then return; fi
  # One unreachable source should not stop an installation from the others.
  as_root apt-get -qq update >&2 || true
  apt_lists_updated=1
}

apt_install() {
  say "Installing $*"
  apt_update
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
    -o Dpkg::Use-Pty=0 install --yes --no-install-recommends --no-remove "$@" >/dev/null
}

# Installs those of the packages that are missing. Without apt it lists them and carries on, and
# CMake then names any that it cannot find.
require_packages() {
  local missing
  if [[ -n ${WEIR_NO_INSTALL:-} ]]; then return; fi
  if ! has_apt; then
    say "This system has no apt. Install its equivalents of these Debian packages: $*"
    return
  fi
  mapfile -t missing < <(missing_packages "$@")
  if ((${#missing[@]} == 0)); then return; fi
  apt_install "${missing[@]}" ||
    die "cannot install packages. As root, run: apt-get install ${missing[*]}"
}

# The same for packages that weir can do without, and that some distributions lack.
want_packages() {
  local missing package
  if [[ -n ${WEIR_NO_INSTALL:-} ]]; then return; fi
  if ! has_apt; then
    say "Optional: $*"
    return
  fi
  mapfile -t missing < <(missing_packages "$@")
  if ((${#missing[@]} == 0)) || apt_install "${missing[@]}"; then return; fi
  for package in "${missing[@]}"; do
    apt_install "$package" || say "Going on without $package"
  done
}

# unpack_package PACKAGE FOLDER
# For a server, which Debian would start if it were installed. Only its C libraries are installed.
unpack_package() {
  local libraries
  if [[ -n ${WEIR_NO_INSTALL:-} ]] || ! has_apt; then return; fi
  say "Unpacking $1 into $2"
  apt_update
  mapfile -t libraries < <(
    LC_ALL=C apt-cache depends "$1" | awk '$1 == "Depends:" && /: lib/ && !/libjs/ { print $2 }'
  )
  require_packages "${libraries[@]}"
  mkdir -p "$2"
  (cd "$2" && apt-get -qq -o "APT::Sandbox::User=$(id -un)" download "$1" >&2 &&
    dpkg-deb --extract "$1"_*.deb . && rm "$1"_*.deb) || die "cannot download $1"
}

# shellcheck shell=bash disable=SC2154
# Unpacks Debian's ARM64 libraries below the build folder. Installing them system-wide would remove
# packages of this machine, so apt runs on a state of its own, and needs no root.

sysroot=$root/build/arm64-sysroot

# start_arm64_apt STATE_FOLDER
# Sets the caller's `options` to those that make apt use that folder.
start_arm64_apt() {
  local state=$1
  has_apt || die "the ARM64 packages come from Debian, and this system has no apt"
  rm -rf "$state"
  mkdir -p "$state"/{lists,archives}/partial
  touch "$state/status"
  options=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State=$state"
    -o "Dir::State::status=$state/status" -o "Dir::Cache=$state" -o "APT::Sandbox::User=$(id -un)")
  # One unreachable source should not stop a download from the others.
  apt-get "${options[@]}" update >&2 || true
}

# make_sysroot PACKAGE...
# A peer that Debian does not build for ARM64 is left out.
make_sysroot() {
  local state=$sysroot.apt options package link missing=() available=()
  for package in "$@"; do
    grep -qsx -- "$package" "$sysroot/packages" || missing+=("$package")
  done
  if ((${#missing[@]} == 0)); then return; fi

  say "Unpacking ARM64 libraries into $sysroot"
  start_arm64_apt "$state"
  mkdir -p "$sysroot"
  for package in "${missing[@]}"; do
    if [[ " ${peer_packages[*]} " != *" $package "* ]] ||
      apt-get "${options[@]}" --simulate install "$package" &>/dev/null; then
      available+=("$package")
    else
      say "Going on without $package"
    fi
  done
  apt-get "${options[@]}" --yes --download-only --no-install-recommends install "${available[@]}" \
    >&2 || die "cannot download the ARM64 packages: ${available[*]}"
  # The compiler brings its own headers for these, and two versions do not mix.
  rm -f "$state"/archives/{libc6-dev,linux-libc-dev,libstdc++-*-dev,libgcc-*-dev}_*.deb
  for package in "$state"/archives/*.deb; do dpkg-deb --extract "$package" "$sysroot"; done
  # qemu looks for every file here first, and the machine's own settings should apply.
  rm -rf "$state" "${sysroot:?}"/{etc,var,bin,sbin,usr/bin,usr/sbin}
  find "$sysroot" -type l -lname '/*' | while read -r link; do
    ln -sfnr "$sysroot$(readlink "$link")" "$link"
  done
  printf '%s\n' "${missing[@]}" >>"$sysroot/packages"
}

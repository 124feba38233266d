# shellcheck shell=bash disable=SC2154
# Runs a program on an emulated ARM64 machine: Debian's kernel, two CPUs, no disk and no network.

machine=$root/build/arm64-machine

unpack_machine() {
  local state=$machine.apt options kernel package
  if [[ -f $machine/vmlinuz && -f $machine/busybox ]]; then return; fi
  say "Unpacking an ARM64 kernel into $machine"
  start_arm64_apt "$state"
  kernel=$(LC_ALL=C apt-cache "${options[@]}" depends linux-image-cloud-arm64 |
    awk '/Depends: linux-image-/ { print $2 }') || die "apt knows no ARM64 kernel"
  (cd "$state" && apt-get "${options[@]}" download "$kernel" busybox-static >&2) ||
    die "cannot download the ARM64 packages: $kernel busybox-static"
  for package in "$state"/*.deb; do dpkg-deb --extract "$package" "$state/files"; done
  mkdir -p "$machine"
  mv "$state"/files/boot/vmlinuz-* "$machine/vmlinuz"
  mv "$(find "$state/files" -type f -path '*/bin/busybox')" "$machine/busybox"
  rm -rf "$state"
}

# make_initramfs FILE PROGRAM [ARGUMENT...]
make_initramfs() {
  local file=$1 program=$2 files=$1.files name
  shift 2
  rm -rf "$files"
  mkdir -p "$files"/{lib,proc,tmp}
  cp "$machine/busybox" "$files"
  cp "$program" "$files/program"
  for name in ld-linux-aarch64.so.1 libc.so.6 libm.so.6 libgcc_s.so.1; do
    cp "$sysroot/lib/aarch64-linux-gnu/$name" "$files/lib"
  done
  cp "$sysroot/usr/lib/aarch64-linux-gnu/libstdc++.so.6" "$files/lib"
  # The program is not init itself, because the kernel shields init from signals.
  cat >"$files/init" <<EOF
#!/busybox sh
/busybox mount -t proc proc /proc
/busybox uname -srm
/program ${*@Q}
echo "The program's exit status is \$?."
/busybox poweroff -f
EOF
  chmod +x "$files/init"
  (cd "$files" && find . | cpio --quiet --create --format=newc --owner=0:0) >"$file"
  rm -rf "$files"
}

# run_on_machine CPU LOG PROGRAM [ARGUMENT...]
# Copies the console to LOG. Succeeds only if the program does.
run_on_machine() {
  local cpu=$1 log=$2 initramfs
  shift 2
  initramfs=$(dirname "$log")/initramfs
  # In a caller's condition `set -e` is off, and an earlier run's files must not pass for this one's.
  rm -f "$initramfs" "$log"
  unpack_machine
  make_initramfs "$initramfs" "$@"
  timeout --foreground 900 qemu-system-aarch64 -machine virt -cpu "$cpu" -smp 2 -m 1G \
    -nodefaults -nic none -display none -serial stdio -no-reboot \
    -kernel "$machine/vmlinuz" -initrd "$initramfs" -append 'console=ttyAMA0 quiet panic=-1' \
    </dev/null | tee "$log" >&2
  grep -qF "The program's exit status is 0." "$log"
}

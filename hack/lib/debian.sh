# shellcheck shell=bash
# Debian packages: libraries and tools are installed, but anything with a daemon is only unpacked into the cache.

# apt_get ARGUMENT...: refreshes the package lists only if they turn out to be missing or old.
apt_get() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300 -o Acquire::Retries=3)
  "${apt[@]}" "$@" || { "${apt[@]}" update && "${apt[@]}" "$@"; }
}

install_packages() {
  local installed package missing=()
  command -v dpkg-query >/dev/null || die "this needs Debian 12, for these packages: $*"
  installed=$(dpkg-query -W -f '${db:Status-Status}=${Package} ' "$@" 2>/dev/null || true)
  for package; do [[ " $installed" == *" installed=$package "* ]] || missing+=("$package"); done
  ((${#missing[@]})) || return 0
  require_root "installing ${missing[*]}"
  step "Installing ${missing[*]}" apt_get install -y --no-install-recommends "${missing[@]}"
}

# unpack_packages FOLDER PACKAGE...: unpacks those that FOLDER lacks, with /bin, /lib and /sbin merged into usr/.
unpack_packages() {
  local package missing=()
  for package in "${@:2}"; do [[ -e $1/.unpacked/$package ]] || missing+=("$package"); done
  ((${#missing[@]})) || return 0
  step "Unpacking ${missing[*]}" with_lock "$CACHE/lock" download_and_unpack "$1" "${missing[@]}"
}

download_and_unpack() {
  local folder=$1 name
  rm -rf "$CACHE/downloads"
  mkdir -p "$CACHE/downloads" "$folder"/{.unpacked,usr/{bin,lib,sbin}}
  for name in bin lib sbin; do ln -sfn "usr/$name" "$folder/$name"; done
  cd "$CACHE/downloads" || return
  apt_get -o APT::Sandbox::User=root download "${@:2}"
  for name in "${@:2}"; do
    [[ ! -e $folder/.unpacked/$name ]] || continue # another checkout got there first
    dpkg-deb --fsys-tarfile "$name"_*.deb | tar -x --keep-directory-symlink -C "$folder"
    touch "$folder/.unpacked/$name"
  done
  rm -rf "$CACHE/downloads"
}

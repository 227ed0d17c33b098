# shellcheck shell=bash
# Installs what the other tools need. Each step returns at once when its work is done, and speaks on stderr only.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
installed=$root/tools/toolchain/.pixi
envs=$installed/envs
# Where Debian packages are unpacked for a user who cannot install them.
unpacked=$installed/debian
PATH=$PATH:/usr/sbin:/sbin:$unpacked/launchers

say() { echo "browserd: $*" >&2; }

pixi() {
  local version=0.69.0 own=$installed/bootstrap program
  if ! program=$(type -P pixi); then
    program=$own/bin/pixi
    if [[ ! -x $program ]]; then
      say "installing pixi $version into $own"
      if type -P micromamba >/dev/null; then
        micromamba create -y -q -p "$own" --override-channels -c conda-forge "pixi=$version" >&2
      else
        curl -fsSL https://pixi.sh/install.sh |
          PIXI_VERSION=v$version PIXI_HOME=$own PIXI_NO_PATH_UPDATE=1 bash >&2
      fi
    fi
  fi
  "$program" "$@"
}

# need_toolchain ENVIRONMENT...: the named environments of tools/toolchain/pixi.toml.
need_toolchain() {
  local manifest=$root/tools/toolchain/pixi.toml name
  for name; do
    cmp -s "$manifest" "$installed/$name.toml" && continue
    say "installing the pinned '$name' tools into $envs/$name"
    pixi install --manifest-path "$manifest" --environment "$name" >&2
    cp "$manifest" "$installed/$name.toml"
  done
}

# extract_debian FOLDER APT_ARGUMENT...: unpacks what that apt-get command downloads, leaving the system as it is.
extract_debian() {
  local state=$1/apt package
  local apt=(apt-get -qq -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state/cache" -o Debug::NoLocking=1
    -o "APT::Sandbox::User=$(id -un)")
  mkdir -p "$state/lists/partial" "$state/cache/archives/partial"
  "${apt[@]}" update
  (cd "$state/cache/archives" && "${apt[@]}" "${@:2}")
  for package in "$state"/cache/archives/*.deb; do dpkg -x "$package" "$1"; done
  rm -rf "$state"
}

# Unpacks packages, and whichever of their dependencies the system lacks, into the checkout.
unpack_debian() {
  extract_debian "$unpacked" install -y --download-only --no-install-recommends "$@"
  mkdir -p "$unpacked/launchers"
  cat >"$unpacked/fonts.conf" <<END
<fontconfig>
  <include ignore_missing="yes">/etc/fonts/fonts.conf</include>
  <include ignore_missing="yes">$unpacked/usr/share/fontconfig/conf.avail/30-metric-aliases.conf</include>
  <dir>$unpacked/usr/share/fonts</dir>
  <cachedir>$unpacked/font-cache</cachedir>
</fontconfig>
END
  local program libraries=$unpacked/usr/lib/x86_64-linux-gnu
  for program in "$unpacked/usr/lib/chromium/chromium-headless-shell" "$unpacked"/{,usr/}bin/{ip,certutil}; do
    [[ -x $program ]] || continue
    printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q FONTCONFIG_FILE=%q exec %q "$@"\n' \
      "$libraries:$libraries/pulseaudio:$unpacked/lib/x86_64-linux-gnu" "$unpacked/fonts.conf" "$program" \
      >"$unpacked/launchers/${program##*/}"
    chmod +x "$unpacked/launchers/${program##*/}"
  done
}

install_debian() {
  if ! type -P apt-get >/dev/null; then
    say "this system has no apt-get: install $* with its package manager, then run this again"
    exit 1
  elif ((EUID == 0)); then
    say "installing Debian's $*"
    apt-get -qq update >&2
    DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends "$@" >&2
  else
    say "unpacking Debian's $* into $unpacked"
    unpack_debian "$@" >&2
  fi
}

# need_chromium PROGRAM...: one of these programs, or else Chromium's headless shell.
need_chromium() {
  local program
  for program; do type -P "$program" >/dev/null && return; done
  install_debian chromium-headless-shell fonts-liberation fonts-noto-color-emoji
}

# Only the headers: installing the package would bring Qt and every other JSON library that it can adapt to.
need_valijson() {
  local own=$installed/valijson
  [[ -e $own/usr/include/valijson/validator.hpp ]] && return
  if ! type -P apt-get >/dev/null; then
    say "this system has no apt-get: copy valijson 1.0's include folder to $own/usr/include, then run this again"
    exit 1
  fi
  say "unpacking Debian's libvalijson-dev into $own"
  extract_debian "$own.partial" download libvalijson-dev >&2
  rm -rf "$own"
  mv "$own.partial" "$own"
}

# What `pageCaFile` needs.
need_certutil() { type -P certutil >/dev/null || install_debian libnss3-tools; }

# What tools/isolate needs.
need_namespaces() { type -P ip >/dev/null || install_debian iproute2; }

# need_npm FOLDER: Node.js on PATH, and the packages of that folder's lock file.
need_npm() {
  need_toolchain node
  PATH=$envs/node/bin:$PATH
  cmp -s "$1/package-lock.json" "$1/node_modules/.installed.json" && return
  say "installing the npm packages of ${1#"$root"/}"
  npm ci --prefix "$1" --ignore-scripts --no-audit --no-fund >&2
  cp "$1/package-lock.json" "$1/node_modules/.installed.json"
}

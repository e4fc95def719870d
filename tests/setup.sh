# shellcheck shell=bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Sourced by the commands that set themselves up on Debian and Ubuntu.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${GST_CL_TEST_BUILD:-$root/build}
setup_options=()

# Installs those of the named packages that are missing, and says which.
install_packages() {
  local package missing=() sudo=()

  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. Make sure that you have the likes of: $*" >&2
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  ((EUID == 0)) || sudo=(sudo)
  echo "Installing with apt-get: ${missing[*]}" >&2
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Builds the named targets in the folder $build; in CI, with warnings as errors.
build_project() {
  local log

  install_packages gcc libc6-dev binutils meson ninja-build pkg-config python3 \
    libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev libjson-glib-dev \
    libpango1.0-dev ocl-icd-opencl-dev pocl-opencl-icd gstreamer1.0-tools \
    gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-libav \
    fonts-dejavu-core python3-gi python3-pil gir1.2-gst-plugins-base-1.0 \
    libonnx-dev libprotobuf-c-dev protobuf-c-compiler
  echo "Building in $build" >&2
  if ! log=$({ [[ -f $build/build.ninja ]] ||
    meson setup ${CI:+--werror} "${setup_options[@]}" "$build" "$root"; } 2>&1 &&
    ninja -C "$build" "$@" 2>&1); then
    echo "$log" >&2
    return 1
  fi
  export GST_PLUGIN_PATH=$build/gst/elements${GST_PLUGIN_PATH:+:$GST_PLUGIN_PATH}
}

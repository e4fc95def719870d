# shellcheck shell=bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Sourced by the example scripts. They use the plugin of this checkout's build
# folder if there is one, and else the installed plugin.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export GST_PLUGIN_PATH=$root/build/gst/elements${GST_PLUGIN_PATH:+:$GST_PLUGIN_PATH}

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

need_file() {
  [[ -r $1 && ! -d $1 ]] || die "cannot read the file \"$1\""
}

# Takes the output and then each input.
spare_inputs() {
  local input
  for input in "${@:2}"; do
    [[ ! $input -ef $1 ]] || die "writing \"$1\" would destroy the input: name another file"
  done
}

# Takes the pipeline one word an argument. gst-launch-1.0 protects the spaces in
# an argument, and file_property protects the rest.
run_pipeline() {
  gst-inspect-1.0 --exists --atleast-version=0.1 clupload ||
    die "the opencl plugin is not found: install it, or in a checkout run examples/denoise once"
  gst-launch-1.0 -q -e "$@"
}

# Prints NAME="PATH" so that a pipeline takes the path as text, whatever it holds.
file_property() {
  local path=${2//\\/\\\\}
  printf '%s="%s"' "$1" "${path//\"/\\\"}"
}

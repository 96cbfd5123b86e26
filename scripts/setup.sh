#!/usr/bin/env bash
# Creates .venv with the newest stack that this machine supports. SANA_STACK=base|current and
# SANA_PYTHON=/path/to/python override the choices.
set -euo pipefail
cd "$(dirname "$0")/.."

UV_VERSION=0.13.15
tools=$PWD/.tools

fail() {
  echo "error: $*" >&2
  exit 1
}

default_stack() {
  local glibc
  glibc=$(getconf GNU_LIBC_VERSION 2>/dev/null | cut -d' ' -f2) || true
  if [ -n "$glibc" ] && printf '2.39\n%s\n' "$glibc" | sort -VC; then echo current; else echo base; fi
}

find_uv() {
  command -v uv && return
  if [ ! -x "$tools/uv/bin/uv" ]; then
    # Debian's python3 may lack either venv or pip.
    { python3 -m venv --clear "$tools/uv" && "$tools/uv/bin/pip" install "uv==$UV_VERSION"; } ||
      { rm -rf "$tools/uv" && python3 -m pip install --target "$tools/uv" "uv==$UV_VERSION"; } ||
      return 1
  fi >>"$tools/setup.log" 2>&1
  echo "$tools/uv/bin/uv"
}

find_installed_python() {
  local version candidate
  for version in $versions; do
    for candidate in "python$version" "$tools/python/bin/python$version" \
      "${PYENV_ROOT:-$HOME/.pyenv}/versions/$version".*/bin/python; do
      "$candidate" -c 'import sys; print(sys.executable)' 2>/dev/null && return
    done
    "$uv" python find --system "$version" 2>/dev/null && return
  done
  return 1
}

fetch_python() {
  local version=${versions%% *} conda
  echo "Fetching Python $version" >&2
  for conda in micromamba mamba conda; do
    command -v $conda >/dev/null || continue
    $conda create -y -p "$tools/python" --override-channels -c conda-forge "python=$version" && return
  done >>"$tools/setup.log" 2>&1
  "$uv" python install --no-bin "$version" >>"$tools/setup.log" 2>&1
}

stack=${SANA_STACK:-$(default_stack)}
case $stack in
  base) versions="3.10" requirements=requirements.txt ;;
  current) versions="3.11 3.12 3.13" requirements=requirements-current.txt ;;
  *) fail "SANA_STACK is \"$stack\"; use base or current." ;;
esac

stamp=$({ pwd; cat $requirements pyproject.toml; } | cksum)
[ "$(cat .venv/.installed 2>/dev/null)" = "$stamp" ] && exit

mkdir -p "$tools"
uv=$(find_uv) || fail "could not install uv with python3 (see .tools/setup.log)." \
  "Run \"apt-get install python3-venv\" or install uv, then run make again."
python=${SANA_PYTHON:-$(find_installed_python || { fetch_python && find_installed_python; })} ||
  fail "the $stack stack needs Python ${versions// / or }, and none could be found or fetched" \
    "(see .tools/setup.log). Install it, for example with \"pyenv install ${versions%% *}\"," \
    "or set SANA_PYTHON to its path, then run make again."

echo "Installing the $stack stack into .venv with $python" >&2
[ "$(readlink -f .venv/bin/python)" = "$(readlink -f "$python")" ] ||
  "$uv" venv --quiet --clear --python "$python" .venv
# Without compiled bytecode, importing TFX takes almost three times as long.
"$uv" pip install --quiet --python .venv --compile-bytecode --no-deps -r $requirements -e .
echo "$stamp" >.venv/.installed

#!/usr/bin/env bash
# Checks an install without extras: that it resolves from wheels on each platform, and that every
# command works on Python 3.11 outside the checkout. Needs uv on PATH, or `make setup`.
# Usage: scripts/check-plain-install.sh [REQUIREMENT]. By default it builds and installs the wheel.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
PATH=$PATH:$checkout/.tools/uv/bin
unset PYTHONPATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for platform in x86_64-manylinux_2_28 aarch64-manylinux_2_28 aarch64-apple-darwin; do
  for version in 3.11 3.12 3.13; do
    uv pip compile pyproject.toml --quiet --only-binary :all: \
      --python-platform $platform --python-version $version >/dev/null
    echo "It resolves from wheels for $platform and Python $version."
  done
done

if [ $# = 0 ]; then
  uv build --quiet --out-dir "$scratch"
  set -- "$scratch"/*.whl
fi
cd "$scratch"
uv venv --quiet --python 3.11 venv
uv pip install --quiet --python venv "$1"
venv/bin/python "$checkout/tests/plain_install.py"

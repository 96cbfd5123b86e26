#!/usr/bin/env bash
# Packages real runs, installs each wheel alone in a new Python 3.11 environment, and checks that it
# answers there as its run does. Needs `make setup`, or uv and a Python with SANA.
# Usage: scripts/check-package.sh [PYTHON]
set -euo pipefail
cd "$(dirname "$0")/.."
python=${1:-$PWD/.venv/bin/python}
script=$PWD/tests/wheel_install.py
PATH=$PATH:$PWD/.tools/uv/bin
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cd "$scratch"
"$python" "$script" package
for folder in */; do
  uv venv --quiet --python 3.11 "$folder/venv"
  uv pip install --quiet --python "$folder/venv" "$folder"/*.whl
  home=$(mktemp -d -p "$scratch")
  HOME=$home "$folder/venv/bin/python" -I "$script" compare "$folder"
  rmdir "$home" # With its telemetry on, ONNX Runtime would leave a device's id here.
done

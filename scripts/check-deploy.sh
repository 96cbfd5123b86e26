#!/usr/bin/env bash
# Checks the Dockerfile, our scripts and the serving manifests, without a cluster or a Docker engine.
# Needs uv, npx, shellcheck, kubectl and docker-compose on PATH; .ci/run shows where to get them.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PATH:$PWD/.tools/uv/bin
rendered=$(mktemp -d)
trap 'rm -rf "$rendered"' EXIT

# It exits with 0 after warnings, so any output fails.
if ! findings=$(npx --yes --loglevel=error dockerfile-utils@0.16.3 lint Dockerfile) ||
  [ -n "$findings" ]; then
  echo "$findings" >&2
  exit 1
fi
shellcheck .ci/run scripts/*.sh

for device in cpu gpu; do
  SANA_RUN=/run docker-compose -f serving/deploy/compose.yaml --profile $device config --quiet
  kubectl kustomize serving/deploy/kubernetes/$device >"$rendered/$device.yaml"
done
# In an environment of its own: TFX's Kubernetes client imports it when present, which costs seconds.
uv tool run --quiet kubernetes-validate==1.37.0 --strict "$rendered"/*.yaml
echo "The deployment files are valid."

#!/usr/bin/env bash
# Validates the serving manifests without a cluster or a Docker engine. Needs uv, kubectl and
# docker-compose on PATH; conda-forge has the last two as kubernetes-client and docker-compose.
set -euo pipefail
cd "$(dirname "$0")/.."
rendered=$(mktemp -d)
trap 'rm -rf "$rendered"' EXIT

for device in cpu gpu; do
  SANA_RUN=/run docker-compose -f serving/deploy/compose.yaml --profile $device config --quiet
  kubectl kustomize serving/deploy/kubernetes/$device >"$rendered/$device.yaml"
done
# In an environment of its own: TFX's Kubernetes client imports it when present, which costs seconds.
uv tool run --quiet kubernetes-validate==1.37.0 --strict "$rendered"/*.yaml
echo "The deployment files are valid."

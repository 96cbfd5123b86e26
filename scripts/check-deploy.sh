#!/usr/bin/env bash
# Validates the deployment files. Needs uv, kubectl, docker-compose and hadolint on PATH; the last
# three are on conda-forge as kubernetes-client, docker-compose and hadolint. No cluster is used.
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
hadolint Dockerfile
echo "The deployment files are valid."

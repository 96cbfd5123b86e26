#!/usr/bin/env bash
# Lints and type-checks the workbench's page. With --write, it also formats it.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=.tools/page
vendored=workbench/page/vendor/lit-html

if ! command -v npm >/dev/null; then
  echo "error: checking the page needs Node.js 20 or later, with npm." >&2
  exit 1
fi
if ! cmp -s scripts/page/package-lock.json $tools/installed; then
  mkdir -p $tools
  cp scripts/page/package.json scripts/page/package-lock.json $tools
  npm ci --prefix $tools --ignore-scripts --no-audit --no-fund
  cp scripts/page/package-lock.json $tools/installed
fi

# The library that we ship is the pinned release, unchanged.
find $vendored -type f ! -name VERSION | while read -r file; do
  cmp "$file" "$tools/node_modules/lit-html/${file#"$vendored"/}"
done
node -p "require('./$tools/node_modules/lit-html/package.json').version" | cmp - $vendored/VERSION

$tools/node_modules/.bin/biome check --config-path scripts/page --error-on-warnings "$@" workbench/page
$tools/node_modules/.bin/tsc --project scripts/page

#!/usr/bin/env bash
# Rewrites the bundled schemas with vpalint's own generator.
#
#   ci/generate-schemas.sh DIR
#
# DIR holds vpa-1.N.crds.yaml, keda-2.N.P.crds.yaml and kubernetes-1.N-openapi/*.json for each release,
# karpenter-*.crds.yaml and api-versions.txt. schemas/README.md says where each comes from.
# VPALINT may name a binary to use in place of `cargo run`.
set -euo pipefail
upstream=$(cd "${1:?usage: ci/generate-schemas.sh DIR}" && pwd)
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

generate() {
  ${VPALINT:-cargo run --quiet --locked --} schema generate --facts-only --out "$@"
}

generate "$work/all" "$upstream"/karpenter-*.crds.yaml

for crds in "$upstream"/keda-2.*.crds.yaml; do
  generate "$work/$(basename "$crds" .crds.yaml)" "$crds"
done
ci/merge_schemas.py "$work/all" "$work"/keda-2.*

for documents in "$upstream"/kubernetes-1.*-openapi; do
  generate "$work/$(basename "$documents" -openapi)" "$documents"
done
ci/merge_schemas.py "$work/all" "$work"/kubernetes-1.*

# From the newest release down. A file that differs from the next newer one goes to until-1.N/.
vpa=$work/all/autoscaling.k8s.io
mkdir -p "$vpa" "$work/newer"
while read -r crds; do
  release=$(basename "$crds" .crds.yaml)
  generate "$work/$release" "$crds"
  for schema in "$work/$release"/autoscaling.k8s.io/*.json; do
    newer=$work/newer/$(basename "$schema")
    if [[ ! -e $newer ]]; then
      cp "$schema" "$vpa/"
    elif ! cmp -s "$schema" "$newer"; then
      mkdir -p "$vpa/until-${release#vpa-}"
      cp "$schema" "$vpa/until-${release#vpa-}/"
    fi
    cp "$schema" "$newer"
  done
done < <(printf '%s\n' "$upstream"/vpa-1.*.crds.yaml | sort -rV)

find schemas -mindepth 1 -maxdepth 1 -type d -exec rm -r {} +
cp -r "$work/all/." schemas/
cp "$upstream/api-versions.txt" schemas/

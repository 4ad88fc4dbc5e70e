#!/usr/bin/env bash
# Fuzzes what vpalint parses itself, starting from testdata. Needs `cargo install --locked cargo-fuzz`.
#
#   ci/fuzz.sh [SECONDS_EACH [TARGET...]]
#
# A crash is saved under fuzz/artifacts. Make it a test before you fix it.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]})) || targets=(archives documents quantities expressions patches placeholders silences templates values scanner remotes helmfiles command_lines terraform)

# The same versions as the product.
cp Cargo.lock fuzz/

for target in "${targets[@]}"; do
  corpus=fuzz/corpus/$target
  mkdir -p "$corpus"
  case $target in
    archives) cp fuzz/packed-chart.txt "$corpus" ;;
    documents | scanner) cp -r testdata/conformance/*/ "$corpus" ;;
    patches) for file in testdata/kustomize/*/kustomization.yaml; do cp "$file" "$corpus/$(basename "${file%/*}")"; done ;;
    templates) cp testdata/charts/shop/templates/* "$corpus" && sed -n 's/^{{- define "line.." }}\(.*\){{ end }}$/\1/p' testdata/charts/language/templates/job.yaml | split -l 1 - "$corpus/line" ;;
    values) cp testdata/charts/shop/{values.yaml,ci/*} "$corpus" ;;
    helmfiles) cp testdata/helmfile/shop/{*.yaml*,values/*.gotmpl} "$corpus" ;;
  esac
  # vpalint has no unsafe code, so it goes without a sanitizer, and without nightly Rust.
  cargo fuzz run --sanitizer none --debug-assertions "$target" "$corpus" -- \
    -max_total_time="$seconds" -max_len=2048 -timeout=10 -dict=fuzz/words.dict -print_final_stats=1
done

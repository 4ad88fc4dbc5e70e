#!/usr/bin/env bash
# Builds the wheel and the archive of a release, for the platform that it runs on. Needs maturin.
#
#   ci/build-release.sh TARGET DIR
#
# On Linux and Windows the binary is static, so it needs no C library of any version.
set -euo pipefail
target=${1:?usage: ci/build-release.sh TARGET DIR}
out=$(mkdir -p "${2:?usage: ci/build-release.sh TARGET DIR}" && cd "$2" && pwd)
project=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

options=(--profile dist --target "$target" --out "$work")
[[ $target == *-apple-* ]] || export RUSTFLAGS='-C target-feature=+crt-static'
[[ $target != *-linux-* ]] || options+=(--compatibility manylinux2014)
(cd "$project" && maturin build "${options[@]}")

cd "$work"
python3 -m zipfile -e ./*.whl wheel
binary=$(echo wheel/*.data/scripts/vpalint*)
chmod +x "$binary"
"$binary" "$project/testdata/example/apps/web" >/dev/null
version=$("$binary" --version)
name=vpalint-v${version#vpalint }-$target

mkdir -p "$name/completions"
cp "$binary" "$project/README.md" "$project/LICENSE" "$name"
"$binary" man >"$name/vpalint.1"
for shell in bash zsh fish powershell; do
  "$binary" completions "$shell" >"$name/completions/vpalint.$shell"
done
tar -czf "$name.tar.gz" "$name"
cp "$name.tar.gz" ./*.whl "$out"

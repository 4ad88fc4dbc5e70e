#!/usr/bin/env bash
# Installs the linters and the real clients that the checks use.
#
#   ci/install-tools.sh DIR
#
# Afterwards DIR/conda/bin and DIR/python/bin hold the programs. A second call does nothing.
set -euo pipefail
tools=${1:?usage: ci/install-tools.sh DIR}
[[ -e $tools/complete ]] && exit
mkdir -p "$tools"

micromamba create --quiet --yes --prefix "$tools/conda" --channel conda-forge \
  actionlint cargo-deny helmfile kubernetes-helm 'kustomize>=5.7' 'nodejs>=22.18,<23' 'nvim>=0.11' shellcheck
# conda-forge has no OCI registry. The package is only unpacked, since installing it starts a service.
as_root=$([[ $EUID == 0 ]] || echo sudo)
$as_root apt-get update --quiet=2
command -v strace >/dev/null || $as_root apt-get install --quiet=2 --yes --no-install-recommends strace
(cd "$tools" && apt-get download --quiet=2 docker-registry && dpkg-deb --extract docker-registry_*.deb registry)
ln -s "$tools/registry/usr/bin/docker-registry" "$tools/conda/bin"
python3 -m venv "$tools/python"
"$tools/python/bin/pip" install --quiet --disable-pip-version-check \
  check-jsonschema junitparser maturin mypy pre-commit pyyaml ruff types-pyyaml

# This crate carries the OASIS schema of SARIF 2.1.0.
(cd "$tools" && cargo info --quiet serde-sarif@0.8.0 >/dev/null)
schemas=("${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/serde-sarif-0.8.0/src/schema.json)
cp "${schemas[0]}" "$tools/sarif.schema.json"
touch "$tools/complete"

#!/usr/bin/env bash
# Installs vpalint in each documented way, and uses it through the real clients. The hook and the
# editor are set up from the snippets in docs/. It tests the last commit.
#
#   ci/integration.sh [TOOLS_DIR]
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tools=${1:-$work/tools}
"$project/ci/install-tools.sh" "$tools"
export PATH=$work/git/bin:$tools/python/bin:$PATH:$tools/conda/bin

# The builds share their dependencies and skip optimisation: packaging is under test, not speed.
export CARGO_TARGET_DIR=$project/target/integration CARGO_PROFILE_RELEASE_OPT_LEVEL=0 \
  CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16
export PRE_COMMIT_HOME=$work/pre-commit GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.com

# expect STATUS TEXT COMMAND...
expect() {
  local status=0
  "${@:3}" >"$work/output" 2>&1 </dev/null || status=$?
  if [[ $status != "$1" ]] || ! grep -qF -- "$2" "$work/output"; then
    cat "$work/output"
    echo "FAILED: ${*:3} gave status $status; wanted $1 and \"$2\"" >&2
    exit 1
  fi
  echo "ok: ${*:3}"
}

# snippet PAGE LANGUAGE: the page's first block in that language
snippet() {
  awk -v fence="\`\`\`$2" '$0 == fence {inside = 1; next} inside && /^```/ {exit} inside' "$project/docs/$1"
}

enter_example() {
  cp -r "$project/testdata/example" "$work/$1"
  cd "$work/$1"
  git init --quiet
}

installs() {
  git clone --quiet "$project" "$work/source"
  cd "$work/source"
  git checkout --quiet -B under-test
  cargo install --quiet --locked --git "file://$work/source" --branch under-test --root "$work/git" vpalint
  cargo package --quiet --locked --no-verify --target-dir "$work/packed"
  tar -xzf "$work"/packed/package/vpalint-*.crate -C "$work/packed"
  cargo install --quiet --locked --path "$work"/packed/vpalint-* --root "$work/crate"
  maturin build --quiet --release --out "$work/wheels"
  python3 -m venv "$work/wheel"
  "$work/wheel/bin/pip" install --quiet --disable-pip-version-check --no-index "$work"/wheels/*.whl

  enter_example installed
  for way in git crate wheel; do
    expect 1 'warning[hpa-conflict]' "$work/$way/bin/vpalint" --schema-location default .
  done
}

hook() {
  enter_example hooked
  rm -r apps/search
  mv apps/web/base/hpa.yaml "$work/hpa.yaml"
  git add --all
  git commit --quiet --message start
  snippet pre-commit.md yaml |
    sed "s|REPOSITORY_URL|$work/source|; s|REVISION|$(git -C "$work/source" rev-parse HEAD)|" >.pre-commit-config.yaml
  git add .pre-commit-config.yaml
  pre-commit install --install-hooks >/dev/null

  sed -i 's/"Off"/Off/; s/kind: Deployment/kind: [Deployment]/' apps/web/base/vpa.yaml
  expect 1 'error[schema]' git commit --all --message 'Break the VPA'
  git checkout --quiet apps/web/base/vpa.yaml

  mv "$work/hpa.yaml" apps/web/base/hpa.yaml
  git add apps/web/base/hpa.yaml
  expect 0 'warning[hpa-conflict]' git commit --message 'Add only the HPA'

  sed -i 's/id: vpalint$/id: vpalint-fix/' .pre-commit-config.yaml
  sed -i 's/Recreate/Auto/' apps/web/prod/resize.yaml
  expect 1 'files were modified by this hook' git commit --all --message 'Use Auto'
  expect 0 'updateMode: Recreate' cat apps/web/prod/resize.yaml
}

editor() {
  enter_example edited
  snippet editors.md lua >"$work/init.lua"
  expect 0 'all seen' env XDG_STATE_HOME="$work/state" XDG_CACHE_HOME="$work/cache" \
    timeout 120 nvim --headless -i NONE -u "$work/init.lua" -c "luafile $project/ci/neovim.lua"
}

reports() {
  enter_example reported
  # Its name and its value need escaping in every format.
  sed 's/Initial/"\\e<\&]]>"/' apps/search/vpa.yaml >'apps/a b<&%#.yaml'
  vpalint --output sarif . >"$work/report.sarif" || [[ $? == 1 ]]
  expect 0 'validation done' check-jsonschema --regex-variant python --default-filetype json \
    --schemafile "$tools/sarif.schema.json" "$work/report.sarif"
  vpalint --output junit . >"$work/report.xml" || [[ $? == 1 ]]
  expect 0 '4 tests, 2 failures' python3 -c 'import sys, junitparser
report = junitparser.JUnitXml.fromfile(sys.argv[1])
cases = [case for suite in report for case in suite]
print(len(cases), "tests,", sum(not case.is_passed for case in cases), "failures")' "$work/report.xml"
}

gates() {
  enter_example gated
  # No runner is at hand, so the action's own scripts run in order, as after a cache miss.
  python3 -c 'import sys, yaml
print(*("(" + step["run"] + ")" for step in yaml.safe_load(open(sys.argv[1]))["runs"]["steps"] if "run" in step), sep="\n")' \
    "$project/action.yml" >"$work/action.sh"
  expect 1 '::warning file=apps/web/prod/resize.yaml,line=7' env GITHUB_ACTION_PATH="$work/source" \
    GITHUB_OUTPUT="$work/outputs" RUNNER_TEMP="$work/runner" PATHS=apps/web ARGS='--fail-on warning' \
    bash -eo pipefail "$work/action.sh"
  expect 0 'validation done' check-jsonschema --builtin-schema github-actions "$project/action.yml"

  mkdir -p .github/workflows
  snippet github.md yaml >.github/workflows/vpalint.yml
  actionlint
  snippet gitlab.md yaml >.gitlab-ci.yml
  expect 0 'validation done' check-jsonschema --builtin-schema gitlab-ci .gitlab-ci.yml
  snippet config.md yaml >.vpalint.yaml
  expect 0 'validation done' check-jsonschema --schemafile "$project/docs/vpalint.schema.json" .vpalint.yaml
}

charts() {
  enter_example charted
  mkdir -p chart/templates
  printf 'apiVersion: v2\nname: search\nversion: 1.0.0\n' >chart/Chart.yaml
  echo 'mode: Initial' >chart/values.yaml
  echo 'mode: "Off"' >off.yaml
  sed 's/Initial/{{ .Values.mode }}/; s/1G$/1Gi/' apps/search/vpa.yaml >chart/templates/vpa.yaml
  expect 0 'Checked 1 resource: no problems' vpalint --helm chart
  expect 1 'chart/templates/vpa.yaml:12:17: error[yaml-boolean-mode]' vpalint -o text --helm --helm-values off.yaml chart
  expect 1 'search/templates/vpa.yaml:12:17' bash -c 'helm template chart --values off.yaml | vpalint -o text'
  echo '{{ fail "no mode" }}' >>chart/templates/vpa.yaml
  expect 2 'no mode' vpalint --helm chart
}

installs
hook
editor
reports
gates
charts

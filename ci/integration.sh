#!/usr/bin/env bash
# Installs vpalint in each documented way, and uses it through the real clients. The hook and the
# editor are set up from the snippets in docs/. It tests the last commit.
#
#   ci/integration.sh [TOOLS_DIR]
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill; rm -rf "$work"' EXIT
tools=${1:-$work/tools}
"$project/ci/install-tools.sh" "$tools"
export PATH=$work/git/bin:$tools/python/bin:$PATH:$tools/conda/bin

# The builds share their dependencies and skip optimisation: packaging is under test, not speed.
export CARGO_TARGET_DIR=$project/target/integration CARGO_PROFILE_RELEASE_OPT_LEVEL=0 \
  CARGO_PROFILE_{RELEASE,DIST}_LTO=off CARGO_PROFILE_{RELEASE,DIST}_CODEGEN_UNITS=16
export VPALINT_CACHE_DIR=$work/cache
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

# snippet PAGE LANGUAGE [NUMBER]: the page's first block in that language, or a later one
snippet() {
  awk -v fence="\`\`\`$2" -v left="${3:-1}" '$0 == fence && !--left {inside = 1; next} inside && /^```/ {exit} inside' \
    "$project/docs/$1"
}

enter_example() {
  cp -r "$project/testdata/example" "$work/$1"
  cd "$work/$1"
  git init --quiet
}

# Builds a release as the workflow does, and serves it on loopback where GitHub would have it.
release() {
  version=$(vpalint --version | cut -d' ' -f2) target=$(rustc --print host-tuple)
  assets=$work/site/OWNER/vpalint/releases/download/v$version
  ci/build-release.sh "$target" "$assets" 2>"$work/output" || { cat "$work/output" && exit 1; }
  (cd "$assets" && sha256sum -- *.tar.gz *.whl >SHA256SUMS)
  mkfifo "$work/greeting"
  python3 -u -m http.server --bind 127.0.0.1 --directory "$work/site" 0 >"$work/greeting" 2>/dev/null &
  server=http://127.0.0.1:$(head -1 "$work/greeting" | cut -d' ' -f6)
  url=$server/OWNER/vpalint/releases/download
}

dynamic_libraries() {
  readelf --dynamic "$1" >"$work/dynamic" && { grep NEEDED "$work/dynamic" || echo 'no dynamic libraries'; }
}

installs() {
  git clone --quiet "$project" "$work/source"
  cd "$work/source"
  git checkout --quiet -B under-test
  cargo install --quiet --locked --git "file://$work/source" --branch under-test --root "$work/git" vpalint
  cargo package --quiet --locked --no-verify --target-dir "$work/packed"
  tar -xzf "$work"/packed/package/vpalint-*.crate -C "$work/packed"
  cargo install --quiet --locked --path "$work"/packed/vpalint-* --root "$work/crate"
  # Whoever uses the library, or installs without `--locked`, gets the newest version of each dependency.
  cp -R "$work"/packed/vpalint-* "$work/unlocked"
  rm "$work/unlocked/Cargo.lock"
  cargo build --quiet --manifest-path "$work/unlocked/Cargo.toml" --target-dir "$work/unlocked/target"
  release
  python3 -m venv "$work/wheel"
  "$work/wheel/bin/pip" install --quiet --disable-pip-version-check --no-index "$url/v$version/$(basename "$assets"/*.whl)"
  mkdir "$work/archive"
  snippet install.md sh | sed "s|REPOSITORY_URL|$server/OWNER/vpalint|; s|^target=.*|target=$target|; s|~/.local|$work/archive|" |
    (cd "$work/archive" && bash -e)
  expect 0 'no dynamic libraries' dynamic_libraries "$work/archive/bin/vpalint"
  expect 0 "/vpalint" python3 "$project/ci/binstall_paths.py" "$server/OWNER/vpalint" "$target"

  enter_example installed
  for way in git crate wheel archive; do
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
    sed "s|REPOSITORY_URL|$work/source|; s|REVISION|$(git -C "$work/source" rev-parse HEAD)|" >"$work/hooks.yaml"
  pre-commit install >/dev/null

  snippet pre-commit.md yaml 2 | sed "s|WHEEL_URL|$url/v$version/$(basename "$assets"/*.whl)|" >.pre-commit-config.yaml
  blocks_a_broken_vpa
  for id in vpalint-system vpalint; do
    sed "s/id: vpalint.*/id: $id/" "$work/hooks.yaml" >.pre-commit-config.yaml
    blocks_a_broken_vpa
  done

  mv "$work/hpa.yaml" apps/web/base/hpa.yaml
  git add apps/web/base/hpa.yaml
  expect 0 'warning[hpa-conflict]' git commit --message 'Add only the HPA'

  sed 's/id: vpalint-system/&\n        args: [--new-since, HEAD, --fail-on, warning]/' "$work/hooks.yaml" >.pre-commit-config.yaml
  git mv apps/web/prod apps/web/live
  expect 0 'no new problems (1 old finding)' git commit --all --message 'Move the old warning'

  sed 's/id: vpalint.*/id: vpalint-fix/' "$work/hooks.yaml" >.pre-commit-config.yaml
  sed -i 's/Recreate/Auto/' apps/web/live/resize.yaml
  expect 1 'files were modified by this hook' git commit --all --message 'Use Auto'
  expect 0 'updateMode: Recreate' cat apps/web/live/resize.yaml

  sed 's/id: vpalint-system/&\n        args: [--fail-on, warning]/' "$work/hooks.yaml" >.pre-commit-config.yaml
  git commit --quiet --all --no-verify --message 'Fail on warnings'
  git rm --quiet apps/web/base/hpa.yaml
  expect 1 'warning[kustomize-broken]' git commit --message 'Only delete the HPA'
}

blocks_a_broken_vpa() {
  git add .pre-commit-config.yaml
  sed -i 's/"Off"/Off/; s/kind: Deployment/kind: [Deployment]/' apps/web/base/vpa.yaml
  expect 1 'error[schema]' git commit --all --message "Break the VPA under $(grep -o 'id: .*' .pre-commit-config.yaml)"
  git checkout --quiet apps/web/base/vpa.yaml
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

# action REPOSITORY INPUT=VALUE...
action() {
  rm -rf "$work/runner"
  GITHUB_SERVER_URL=$server "$project/ci/run_action.py" "$work/source" "$work/runner" "$@"
}

# gitlab NUMBER: runs the script of that snippet
gitlab() {
  snippet gitlab.md yaml "$1" | sed "s|REPOSITORY_URL|file://$work/source|; s|REVISION|$(git -C "$work/source" rev-parse HEAD)|" |
    python3 -c 'import sys, yaml
job = yaml.safe_load(sys.stdin)["vpalint"]
print(*job.get("before_script", []), *job.get("script", []), sep="\n")' >"$work/job.sh"
  bash -e "$work/job.sh"
}

# The action and the GitLab job download a broken resource from the loopback server.
fetching_gates() {
  mkdir "$work/fetching" && cd "$work/fetching"
  sed 's/"Off"/Never/' "$project/testdata/example/apps/web/base/vpa.yaml" >"$work/site/vpa.yaml"
  echo "resources: [$server/vpa.yaml]" >kustomization.yaml
  git init --quiet && git add --all && git commit --quiet --message start
  expect 0 'Installed vpalint-v' action OWNER/vpalint
  expect 1 '::error file=kustomization.yaml' action OWNER/vpalint fetch=true fetch-args='--allow-host 127.0.0.1'
  expect 2 '1 failed' action OWNER/vpalint fetch=true
  FETCH=true VPALINT_CACHE_DIR=$PWD/.vpalint-cache expect 2 '1 failed' gitlab 1
}

gates() {
  enter_example gated
  git add --all
  git commit --quiet --message start
  expect 1 '::warning file=apps/web/prod/resize.yaml,line=7' action OWNER/vpalint paths=apps/web args='--fail-on warning'
  expect 0 'Installed vpalint-v' action OWNER/vpalint new-since=HEAD
  expect 0 'no new problems (2 old findings)' cat "$work/runner/summary"
  expect 0 'No change to scaling.' cat "$work/runner/summary"
  expect 2 'git knows no such commit' action OWNER/vpalint new-since=nowhere
  expect 0 'Installed vpalint-v' action '' releases-url="$url" paths=apps/web
  (fetching_gates)
  expect 0 'Installing vpalint' action OWNER/unreleased paths=apps/web
  expect 3 'the release has no' "$project/ci/install-release.sh" "$url" "$version" other-target "$work/other"
  echo >>"$assets/vpalint-v$version-$target.tar.gz"
  expect 1 'and the release states' action OWNER/vpalint paths=apps/web
  rm "$assets"/*.tar.gz
  expect 1 'gave HTTP status 404' action OWNER/vpalint paths=apps/web

  CI_MERGE_REQUEST_DIFF_BASE_SHA=HEAD expect 0 'no new problems' gitlab 1
  sed -i 's/Recreate/Never/' apps/web/prod/resize.yaml
  CI_MERGE_REQUEST_DIFF_BASE_SHA=HEAD expect 1 '1 new error' gitlab 1
  expect 0 '- **error** at line 7' cat vpalint.md
  expect 0 'VPA mode' cat vpalint.md
  expect 0 'min-exceeds-max' cat code-quality.json
  expect 0 'Installing vpalint' gitlab 2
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

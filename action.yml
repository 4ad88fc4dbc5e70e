name: vpalint
description: Check Kubernetes autoscaling manifests, annotate the pull request and write the job summary
inputs:
  paths:
    description: Files and directories, separated by spaces. Each directory is checked on its own
    default: .
  args:
    description: Further options, separated by spaces, such as --fail-on warning
    default: ""
  new-since:
    description: A git revision in the checkout. Only the findings that it does not have are reported, with a table of how scaling has changed
    default: ""
  scaling-args:
    description: Options for vpalint inventory, which makes that table, separated by spaces, such as --all
    default: ""
  fetch:
    description: Whether remote charts, bases and schemas are downloaded first. They are cached between runs
    default: "false"
  fetch-args:
    description: Options for vpalint fetch, separated by spaces, such as --only-host ghcr.io
    default: ""
  summary:
    description: Whether the report is added to the job summary
    default: "true"
  releases-url:
    description: A mirror of vpalint's releases, which holds vVERSION/SHA256SUMS and the archives beside it
    default: ""
outputs:
  report:
    description: The path of the report in Markdown, short enough for a pull request comment
    value: ${{ steps.check.outputs.report }}
runs:
  using: composite
  steps:
    - id: release
      shell: bash
      env:
        RELEASES_URL: ${{ inputs.releases-url }}
        REPOSITORY: ${{ github.action_repository }}
      run: |
        cd "$GITHUB_ACTION_PATH"
        version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
        case $RUNNER_OS in
          Linux) system=unknown-linux-gnu ;;
          macOS) system=apple-darwin ;;
          Windows) system=pc-windows-msvc ;;
        esac
        case $RUNNER_ARCH in
          X64) processor=x86_64 ;;
          ARM64) processor=aarch64 ;;
          *) processor=$RUNNER_ARCH ;;
        esac
        # An action that is used by its path has no repository.
        url=${RELEASES_URL:-${REPOSITORY:+$GITHUB_SERVER_URL/$REPOSITORY/releases/download}}
        status=3
        if [[ $url ]]; then
          ci/install-release.sh "$url" "$version" "$processor-$system" "$RUNNER_TEMP/vpalint/bin" && status=0 || status=$?
        fi
        [[ $status == 3 ]] || exit "$status"
        hash=$(find Cargo.* build.rs src schemas -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "source=$hash" >>"$GITHUB_OUTPUT"
    - id: cache
      if: steps.release.outputs.source != ''
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/vpalint
        key: vpalint-${{ runner.os }}-${{ runner.arch }}-${{ steps.release.outputs.source }}
    - id: build
      if: steps.release.outputs.source != '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --force --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/vpalint"
    - id: restore
      if: inputs.fetch == 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/vpalint-cache
        key: vpalint-fetched
        restore-keys: vpalint-fetched-
    - id: fetch
      if: inputs.fetch == 'true'
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.fetch-args }}
        NEW_SINCE: ${{ inputs.new-since }}
      run: |
        read -rd '' -a words <<<"$ARGS $PATHS" || true
        export VPALINT_CACHE_DIR=$RUNNER_TEMP/vpalint-cache
        mkdir -p "$VPALINT_CACHE_DIR"
        # One failed download fails the job, but only after the rest has been checked.
        "$RUNNER_TEMP/vpalint/bin/vpalint" fetch ${NEW_SINCE:+"--new-since=$NEW_SINCE"} "${words[@]}" && status=0 || status=$?
        hash=$(cd "$VPALINT_CACHE_DIR" && find . -type f -exec cksum {} + | sort | git hash-object --stdin)
        printf '%s\n' "status=$status" "cache=$VPALINT_CACHE_DIR" "key=vpalint-fetched-$hash" >>"$GITHUB_OUTPUT"
    - id: save
      if: inputs.fetch == 'true' && steps.fetch.outputs.key != steps.restore.outputs.cache-matched-key
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/vpalint-cache
        key: ${{ steps.fetch.outputs.key }}
    - id: check
      shell: bash
      env:
        FETCH_STATUS: ${{ steps.fetch.outputs.status }}
        CACHE: ${{ steps.fetch.outputs.cache }}
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
        SCALING_ARGS: ${{ inputs.scaling-args }}
        NEW_SINCE: ${{ inputs.new-since }}
        SUMMARY: ${{ inputs.summary }}
      run: |
        read -rd '' -a words <<<"$ARGS $PATHS" || true
        vpalint=("$RUNNER_TEMP/vpalint/bin/vpalint" ${NEW_SINCE:+"--new-since=$NEW_SINCE"} ${CACHE:+"--cache-dir=$CACHE"})
        "${vpalint[@]}" --output github "${words[@]}" && status=0 || status=$?
        # The first run has decided, and has said why it could not check.
        report=$(mktemp "$RUNNER_TEMP/vpalint-report.XXXXXX")
        "${vpalint[@]}" "${words[@]}" --output markdown >"$report" 2>/dev/null || true
        if [[ $NEW_SINCE ]]; then
          read -rd '' -a words <<<"$SCALING_ARGS $PATHS" || true
          scaling=$("${vpalint[0]}" inventory "${vpalint[@]:1}" "${words[@]}" --output markdown) || true
          # A comment takes 65,536 characters, and the findings come first.
          if (($(wc -c <"$report") + ${#scaling} < 65536)); then
            echo "$scaling" >>"$report"
            scaling=
          fi
        fi
        echo "report=$report" >>"$GITHUB_OUTPUT"
        [[ $SUMMARY != true ]] || cat "$report" - <<<"${scaling:-}" >>"$GITHUB_STEP_SUMMARY"
        exit "$((FETCH_STATUS > status ? FETCH_STATUS : status))"

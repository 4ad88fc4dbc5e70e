name: vpalint
description: Check Kubernetes autoscaling manifests, and annotate the pull request
inputs:
  paths:
    description: Files and directories, separated by spaces. Each directory is checked on its own
    default: .
  args:
    description: Further options, separated by spaces, such as --fail-on warning
    default: ""
runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.* build.rs src schemas -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "hash=$hash" >>"$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/vpalint
        key: vpalint-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/vpalint"
    - shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
      run: |
        read -rd '' -a words <<<"$ARGS $PATHS" || true
        "$RUNNER_TEMP/vpalint/bin/vpalint" --output github "${words[@]}"

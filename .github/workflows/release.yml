name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  version:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: The action and cargo binstall must find this release from Cargo.toml
        run: |
          for line in "version = \"${GITHUB_REF_NAME#v}\"" "repository = \"$GITHUB_SERVER_URL/$GITHUB_REPOSITORY\""; do
            grep -qxF "$line" Cargo.toml || { echo "::error::Cargo.toml needs the line: $line" && exit 1; }
          done
      - name: The extension must have the same version
        run: jq --exit-status '.version == env.GITHUB_REF_NAME[1:]' editors/vscode/package.json

  build:
    needs: version
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, editor: linux-x64}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, editor: linux-arm64}
          - {runner: macos-15-intel, target: x86_64-apple-darwin, editor: darwin-x64}
          - {runner: macos-15, target: aarch64-apple-darwin, editor: darwin-arm64}
          - {runner: windows-2025, target: x86_64-pc-windows-msvc, editor: win32-x64}
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      PLATFORM: ${{ matrix.editor }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Build the wheel and the archive
        run: |
          rustup update stable --no-self-update
          pip install 'maturin>=1.9,<2'
          ci/build-release.sh "$TARGET" dist
      - name: Build the extension around the same binary
        working-directory: editors/vscode
        run: |
          npm ci
          npm run package -- --target "$PLATFORM" --out "../../dist/vpalint-$GITHUB_REF_NAME-$PLATFORM.vsix" \
            --binary "../../target/$TARGET/release/vpalint${{ runner.os == 'Windows' && '.exe' || '' }}"
      - name: Build the extension without a binary, for other platforms
        if: matrix.editor == 'linux-x64'
        working-directory: editors/vscode
        run: npm run package -- --out "../../dist/vpalint-$GITHUB_REF_NAME.vsix"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  image:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          pattern: "*-linux-*"
          merge-multiple: true
          path: dist
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - env:
          TOKEN: ${{ github.token }}
        run: |
          mkdir -p image/{amd64,arm64}
          tar -xzf dist/*-x86_64-*.tar.gz -C image/amd64 --strip-components 1
          tar -xzf dist/*-aarch64-*.tar.gz -C image/arm64 --strip-components 1
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker buildx build --push --platform linux/amd64,linux/arm64 --file ci/Dockerfile \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --tag "ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}" image

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum -- *.tar.gz *.whl *.vsix >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes -- *

name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu}
          - {runner: macos-15-intel, target: x86_64-apple-darwin}
          - {runner: macos-15, target: aarch64-apple-darwin}
          - {runner: windows-2025, target: x86_64-pc-windows-msvc}
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # On Linux it builds in a manylinux container, so the binary runs on old distributions too.
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: 2_28
          rust-toolchain: stable
          args: --release --out wheels
      - name: Pack the wheel's binary with its completions and man page
        shell: bash
        env:
          NAME: vpalint-${{ github.ref_name }}-${{ matrix.target }}
        run: |
          python -m zipfile -e wheels/*.whl unpacked
          mkdir -p "$NAME/completions" dist
          cp unpacked/*.data/scripts/vpalint* README.md LICENSE "$NAME"
          chmod +x "$NAME"/vpalint*
          "$NAME/vpalint" testdata/example/apps/web
          "$NAME/vpalint" man >"$NAME/vpalint.1"
          for shell in bash zsh fish powershell; do
            "$NAME/vpalint" completions "$shell" >"$NAME/completions/vpalint.$shell"
          done
          tar -czf "dist/$NAME.tar.gz" "$NAME"
          cp wheels/*.whl dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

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
          sha256sum -- *.tar.gz *.whl >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes -- *

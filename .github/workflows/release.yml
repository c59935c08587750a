name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false

      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache: false

      - uses: mamba-org/setup-micromamba@v2

      - name: Build and try a snapshot
        run: make release

      - name: Draft the release
        run: .tools/release/bin/goreleaser release --clean
        env:
          GITHUB_TOKEN: ${{ github.token }}

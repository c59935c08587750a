name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        command: [.ci/run, make test-long]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache-dependency-path: "**/go.sum"

      - uses: mamba-org/setup-micromamba@v2

      - name: Allow user namespaces, in which a test fills a disk
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0

      - name: Mirror the published providers
        run: make real-providers

      - name: Test
        run: ${{ matrix.command }}
        env:
          CI: "true"
          TALOSGEN_TEST_PROVIDER_MIRROR: .tools/real

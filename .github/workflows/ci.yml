name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false # the checks run as root, which has caches of its own
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - name: Let the tests' user make namespaces and read the checkout
        # The tests build programs in scratch folders, which no AppArmor profile could name.
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          chmod o+x "$HOME"
      - name: Run the checks
        run: sudo --set-home env "PATH=$PATH" .ci/run

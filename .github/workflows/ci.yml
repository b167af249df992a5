name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: debian:12
      # Sandboxes and images need namespaces and mounts, and containers a disk that is no overlay.
      options: --privileged --init --volume /tmp --volume /var/lib/containers --volume /var/cache/ci
    env:
      XDG_CACHE_HOME: /var/cache/ci
    steps:
      # Without git the checkout is a bare tree, and the lint asks git for its files.
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

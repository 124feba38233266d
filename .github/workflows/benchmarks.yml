# Gates each pull request against its base, and records each commit of main.
# docs/regressions.md explains it.
name: benchmarks

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

# A newer push replaces a pull request's run. Runs on main queue, so that each adds to the history.
concurrency:
  group: benchmarks-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  measure:
    name: ${{ matrix.architecture }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - {architecture: x86-64, runner: ubuntu-24.04}
          - {architecture: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    # One compiler for every run, which the exact counts and the history need.
    container: debian:12
    timeout-minutes: 45
    steps:
      - name: Install git
        run: |
          apt-get update -qq
          apt-get install -qq --yes --no-install-recommends ca-certificates git
          git config --global --add safe.directory '*'
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # A pull request is checked out as a merge, whose first parent is the base.
      - name: Build
        run: tools/run --suite gate --list

      - name: Gate on exact counts
        if: matrix.architecture == 'x86-64'
        run: tools/counts --out reports/counts
      - name: Gate on paired runs
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        run: build/bin/weir gate --base-ref HEAD~1 --out reports/gate

      - uses: actions/cache@v4
        if: github.event_name == 'push'
        with:
          path: weir-history.jsonl
          key: history-${{ matrix.architecture }}-${{ github.run_id }}
          restore-keys: history-${{ matrix.architecture }}-
      - name: Record the commit
        if: github.event_name == 'push'
        run: |
          build/bin/weir run --suite gate --rounds 6 --out reports/run
          build/bin/weir history add reports/run/results.json
          build/bin/weir history changes --format markdown >> "$GITHUB_STEP_SUMMARY"
          build/bin/weir history report --out reports/history.html
          cp weir-history.jsonl reports/

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: reports-${{ matrix.architecture }}
          path: reports

# Gates each pull request against its base, and records each commit of main.
# docs/regressions.md explains it.
name: benchmarks

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

# A newer push replaces a pull request's run. Each commit of main has a group of its own, because
# GitHub cancels all but one of the runs that wait in a group.
concurrency:
  group: benchmarks-${{ github.event_name == 'push' && github.sha || github.ref }}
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
    env:
      CMAKE_GENERATOR: Ninja
      HISTORY: ${{ matrix.architecture }}.jsonl
    steps:
      - name: Install git
        run: |
          apt-get update -qq
          apt-get install -qq --yes --no-install-recommends ca-certificates git
          git config --global --add safe.directory '*'
      - uses: actions/checkout@v5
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

      - name: Measure the commit
        if: ${{ !cancelled() && github.event_name == 'push' }}
        run: |
          build/bin/weir run --suite gate --rounds 6 --out reports/run
          build/bin/weir history add reports/run/results.json --file "reports/$HISTORY"
          # Whatever the gate finds is recorded. It only fails pull requests.
          build/bin/weir gate --base-ref HEAD~1 --out reports/gate || true
          build/bin/weir history add reports/gate/comparison.json --file "reports/$HISTORY"
      - name: Report the trends
        if: ${{ !cancelled() && github.event_name == 'push' }}
        run: |
          if git fetch --quiet --depth=1 origin benchmark-history; then
            git show "FETCH_HEAD:$HISTORY" > weir-history.jsonl || true
          fi
          cat "reports/$HISTORY" >> weir-history.jsonl
          build/bin/weir history changes --format markdown >> "$GITHUB_STEP_SUMMARY"
          build/bin/weir history report --out reports/history.html

      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: reports-${{ matrix.architecture }}
          path: reports

  # A job of its own, so that nothing that is built or measured may write to the repository.
  record:
    needs: measure
    if: ${{ !cancelled() && github.event_name == 'push' }}
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with:
          pattern: reports-*
          merge-multiple: true
          path: reports
      - name: Append to the branch benchmark-history
        run: .github/append-history reports/*.jsonl

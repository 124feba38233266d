version: 1
thresholds: {uncontended: 4%, contended: 12%, exact: 0.5%}
benchmarks:
  - {match: "noisy/*", threshold: 30%}
counters: {hit_rate: higher, bytes_per_second: ignore}
renames: {old: fresh}
removals: ["retired/*"]
budgets:
  - {match: fresh, max: 1.5us}
build: make
program: out/bench
arguments: [--size=3]

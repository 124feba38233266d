# For `weir gate --base-ref REF`; see docs/regressions.md.
version: 1
# The generator applies to a new build folder, such as the base's.
build: >-
  CMAKE_GENERATOR=Ninja cmake --preset release &&
  cmake --build --preset release --parallel "$(nproc)" --target weir-bench
program: build/bin/weir-bench
benchmarks:
  # Two builds of the same engine have differed by 9% here. The exact counts watch its path.
  - {match: "flows/pair/*", threshold: 15%}

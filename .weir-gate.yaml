# For `weir gate --base-ref REF`; see docs/regressions.md.
version: 1
build: cmake --preset release && cmake --build --preset release --parallel "$(nproc)" --target weir-bench
program: build/bin/weir-bench

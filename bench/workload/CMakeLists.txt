weir_add_library(weir_workload
  SOURCES arrival_times.cc engine_queue.cc ledger.cc pacer.cc random.cc resident.cc run_real.cc
    run_virtual.cc trace.cc traffic.cc workload.cc
  PUBLIC weir::queue weir_harness absl::status absl::statusor
  PRIVATE weir::spill absl::strings)
# A fused multiply-add rounds once where others round twice, and would change the seeded traffic.
target_compile_options(weir_workload PUBLIC -ffp-contract=off)

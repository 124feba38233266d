weir_add_library(weir_workload
  SOURCES arrival_times.cc bursts.cc distributions.cc engine_queue.cc engine_shards.cc ledger.cc
    message_stream.cc pacer.cc playback.cc resident.cc run_real.cc run_virtual.cc sender.cc
    sort_trace.cc strategy.cc tail.cc trace.cc workload.cc
  PUBLIC weir::queue weir_harness absl::status absl::statusor
  PRIVATE weir::spill absl::strings)
# A fused multiply-add rounds once where others round twice, and would change the seeded traffic.
target_compile_options(weir_workload PUBLIC -ffp-contract=off)
target_sources(weir_workload PRIVATE module_queue.cc)

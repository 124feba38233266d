weir_add_library(weir_report
  SOURCES
    command.cc csv.cc report.cc saved.cc trends.cc
    benchmarks/benchmarks.cc benchmarks/case_name.cc benchmarks/charts.cc
    benchmarks/contest_findings.cc benchmarks/findings.cc benchmarks/listings.cc
    benchmarks/panel_grid.cc benchmarks/scaling.cc benchmarks/suite.cc
    page/canvas.cc page/chart.cc page/html.cc page/line_plot.cc page/markdown.cc page/plots.cc
    page/quantity.cc page/row_plot.cc page/scale.cc page/svg.cc page/typeset.cc
    sweeps/charts.cc sweeps/findings.cc sweeps/survey.cc sweeps/sweeps.cc
  PUBLIC weir_cli
  PRIVATE weir_results weir_stats weir_sweep_result weir_trends absl::cleanup absl::str_format)

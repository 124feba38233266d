weir_add_library(weir_report
  SOURCES benchmarks/advice.cc benchmarks/answer.cc benchmarks/push_costs.cc
    benchmarks/curves.cc benchmarks/queue_name.cc
    benchmarks/benchmarks.cc benchmarks/case_name.cc benchmarks/charts.cc
    benchmarks/contest_findings.cc benchmarks/findings.cc benchmarks/listings.cc
    benchmarks/panel_grid.cc benchmarks/scaling.cc benchmarks/suite.cc csv.cc page/canvas.cc
    page/chart.cc page/html.cc page/line_plot.cc page/markdown.cc page/plots.cc page/row_plot.cc
    page/scale.cc page/svg.cc page/typeset.cc report.cc saved.cc sweeps/charts.cc sweeps/findings.cc sweeps/limits.cc
    sweeps/survey.cc sweeps/sweeps.cc trends.cc
  PUBLIC weir_cli weir_results_format weir_sweep_format weir_trends
  PRIVATE absl::str_format)

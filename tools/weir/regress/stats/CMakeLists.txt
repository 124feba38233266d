weir_add_library(weir_significance
  SOURCES change_points.cc holm.cc shift.cc student.cc
  PUBLIC weir_stats)

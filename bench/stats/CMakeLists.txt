weir_add_library(weir_stats SOURCES change_points.cc shift.cc student.cc summary.cc)

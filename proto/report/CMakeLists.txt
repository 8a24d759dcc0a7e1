stria_library(proto_report
  SOURCES capability.cpp height_map_file.cpp html.cpp inspection_report.cpp overlay.cpp study_report.cpp top_view.cpp
  LINKS core_quality proto_scan proto_recording opencv_imgproc)

stria_test(scan_test
  SOURCES inspection_test.cpp quality_test.cpp reference_test.cpp scanner_test.cpp stripe_test.cpp
  LINKS core_quality simulated_scan opencv_imgproc)

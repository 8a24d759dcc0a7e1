stria_test(scan_command_test
  SOURCES files_test.cpp limits_test.cpp live_commands_test.cpp round_trip_test.cpp scan_command_test.cpp
  LINKS opencv_imgcodecs png rapidcheck simulated_scan test_station
  NEEDS stria striad)

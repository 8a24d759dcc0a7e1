stria_test(robot_test
  SOURCES commands_test.cpp estimator_test.cpp robot_file_test.cpp schur_system_test.cpp tracker_test.cpp
  LINKS drivers_sim_robot proto_recording
  NEEDS stria)

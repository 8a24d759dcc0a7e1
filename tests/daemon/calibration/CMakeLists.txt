stria_test(guided_calibration_test SOURCES guided_test.cpp LINKS core_calibration test_station proto_rig drivers_sim NEEDS stria striad)

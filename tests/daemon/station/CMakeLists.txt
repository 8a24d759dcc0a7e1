stria_library(test_station SOURCES running_station.cpp LINKS test_support proto_rpc)
stria_test(daemon_test
  SOURCES config_test.cpp fault_test.cpp laser_sight_test.cpp parts_test.cpp plc_test.cpp socket_test.cpp store_test.cpp sweep_test.cpp
  LINKS test_station test_emulators daemon_station drivers_sim proto_modbus modbus
  NEEDS stria striad)
stria_test(capture_stress_test THREADS SOURCES stress_test.cpp LINKS daemon_ring daemon_runtime)

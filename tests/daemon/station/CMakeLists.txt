stria_library(test_station SOURCES running_station.cpp LINKS test_support proto_rpc)
stria_test(daemon_test
  SOURCES config_test.cpp fault_test.cpp laser_sight_test.cpp parts_test.cpp plc_test.cpp socket_test.cpp store_test.cpp
          sweep_test.cpp
  LINKS test_station test_emulators daemon_station drivers_sim proto_modbus modbus
  NEEDS stria striad)
stria_test(daemon_threads_test THREADS
  SOURCES property_test.cpp stress_test.cpp threads_test.cpp ../reporting/support.cpp
  LINKS test_station daemon_ring daemon_runtime daemon_store rapidcheck
  NEEDS striad)

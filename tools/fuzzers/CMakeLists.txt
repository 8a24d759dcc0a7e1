# tools/fuzz builds this with Clang.
add_custom_target(fuzzers)
stria_side_program(fuzzer fuzzers
  SOURCES file_readers.cpp fuzzer.cpp station_readers.cpp
  LINKS daemon_calibration daemon_main proto_modbus service_plc service_reporting service_robot service_upkeep
        service_web simulated_scan)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)

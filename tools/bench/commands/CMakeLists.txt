stria_benchmark(command_benchmark
  SOURCES command_benchmark.cpp inputs.cpp
  LINKS daemon_store simulated_scan test_station)
add_dependencies(command_benchmark stria striad)

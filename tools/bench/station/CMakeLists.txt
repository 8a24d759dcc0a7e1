stria_library(bench_station SOURCES bench_plc.cpp process_use.cpp LINKS test_station core_base modbus)
add_dependencies(bench_station striad stria)

add_library(allocation_probe MODULE EXCLUDE_FROM_ALL allocation_probe.cpp ../allocations/allocations.cpp)
target_compile_options(allocation_probe PRIVATE -ftls-model=initial-exec)
add_library(stepped_clock MODULE EXCLUDE_FROM_ALL stepped_clock.cpp)
set_target_properties(allocation_probe stepped_clock PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

stria_benchmark(station_benchmark SOURCES station_benchmark.cpp LINKS bench_station)
add_dependencies(station_benchmark allocation_probe)
stria_benchmark(clients_benchmark SOURCES clients_benchmark.cpp LINKS bench_station drivers_sim proto_rig)
stria_benchmark(fault_benchmark SOURCES fault_benchmark.cpp LINKS bench_station)

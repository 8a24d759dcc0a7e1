stria_library(bench_allocations SOURCES allocations.cpp)

add_library(cap_simd MODULE EXCLUDE_FROM_ALL cap_simd.cpp)
target_link_libraries(cap_simd PRIVATE PkgConfig::Highway)

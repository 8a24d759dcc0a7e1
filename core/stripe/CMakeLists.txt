stria_library(core_stripe
  SOURCES chain.cpp colour.cpp corners.cpp ends.cpp flanks.cpp search.cpp section_reader.cpp signal.cpp slices.cpp stripe.cpp
          tracer.cpp
  SIMD filters.cpp sections.cpp seeds.cpp
  LINKS core_base Eigen3::Eigen)
target_compile_options(core_stripe PRIVATE -fopenmp-simd)

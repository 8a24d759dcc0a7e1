stria_library(core_stripe
  SOURCES chain.cpp corners.cpp ends.cpp search.cpp section_reader.cpp signal.cpp slices.cpp stripe.cpp tracer.cpp
  SIMD sections.cpp seeds.cpp
  LINKS core_base Eigen3::Eigen opencv_core opencv_imgproc)

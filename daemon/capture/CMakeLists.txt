stria_library(daemon_ring SOURCES frame_matcher.cpp frame_ring.cpp LINKS core_geometry Boost::headers)
stria_library(daemon_capture
  SOURCES cameras.cpp capture_thread.cpp controller_thread.cpp laser.cpp laser_sight.cpp pictures.cpp
  LINKS daemon_ring daemon_runtime core_stripe)

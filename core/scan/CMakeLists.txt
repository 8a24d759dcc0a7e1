stria_library(core_scan
  SOURCES conveyor.cpp evidence.cpp finish.cpp health.cpp inflections.cpp matches.cpp plate.cpp profile_builder.cpp scanner.cpp
          sweep_model.cpp view.cpp
  LINKS core_geometry core_stripe)

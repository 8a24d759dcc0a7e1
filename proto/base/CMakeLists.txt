stria_library(proto_base
  SOURCES base64.cpp files.cpp json_text.cpp text.cpp yaml.cpp
  LINKS core_geometry yaml-cpp nlohmann_json::nlohmann_json)

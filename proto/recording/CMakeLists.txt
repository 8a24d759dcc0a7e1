pkg_check_modules(Codecs REQUIRED IMPORTED_TARGET GLOBAL libisal libturbojpeg)
stria_library(proto_recording
  SOURCES image_file.cpp opencv_codecs.cpp png.cpp recording.cpp recording_writer.cpp
  LINKS proto_rig opencv_core opencv_imgproc PkgConfig::Codecs)
target_compile_definitions(proto_recording PRIVATE STRIA_IMGCODECS="$<TARGET_SONAME_FILE_NAME:opencv_imgcodecs>")
# So that whole rows are filtered with vector instructions.
set_source_files_properties(png.cpp PROPERTIES COMPILE_OPTIONS -O3)

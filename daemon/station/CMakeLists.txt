stria_library(daemon_station
  SOURCES archive.cpp control.cpp control_methods.cpp conveyor_source.cpp conveyor_track.cpp data_methods.cpp
          experience.cpp library.cpp master_check.cpp scan_pool.cpp scan_report.cpp scan_run.cpp scan_watch.cpp
          station.cpp sweep_source.cpp
  LINKS daemon_capture daemon_store core_drift core_scan core_inspection proto_config proto_report proto_rig proto_scan)

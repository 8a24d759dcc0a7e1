stria_library(core_robot
  SOURCES bundle.cpp camera_keeper.cpp camera_pose.cpp chain_fit.cpp combined_fit.cpp joint_state.cpp
          marker_calibration.cpp marker_follower.cpp marker_pose.cpp positive_matrix.cpp posture_search.cpp
          published_methods.cpp reprojection.cpp robot.cpp schur_system.cpp sighting.cpp tracker.cpp
  LINKS core_markers Boost::headers opencv_calib3d)

stria_library(drivers_sim_board SOURCES board_scene.cpp reference_piece.cpp LINKS core_board drivers_sim)

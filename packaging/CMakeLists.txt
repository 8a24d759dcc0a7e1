# The manual pages are made from the programs' own help, so that they cannot fall behind it.
set(manual ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(
  OUTPUT ${manual}/stria.1.gz ${manual}/striad.8.gz ${manual}/stria-station.5.gz
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make-manual $<TARGET_FILE_DIR:stria> ${PROJECT_SOURCE_DIR}/config/station.yaml ${manual}
  DEPENDS stria striad make-manual ${PROJECT_SOURCE_DIR}/config/station.yaml)
add_custom_target(manual ALL DEPENDS ${manual}/stria.1.gz)
install(FILES ${manual}/stria.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${manual}/stria-station.5.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man5)
install(FILES ${manual}/striad.8.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man8)
install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME stria)
install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME striad)

set(units ${PROJECT_SOURCE_DIR}/systemd)
install(FILES ${units}/stria.service ${units}/stria-modbus.socket DESTINATION lib/systemd/system)
install(FILES ${units}/70-stria.rules DESTINATION lib/udev/rules.d)
install(FILES ${units}/30-stria.conf DESTINATION lib/sysctl.d)
install(FILES ${units}/stria.sysusers DESTINATION lib/sysusers.d RENAME stria.conf)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/config/ DESTINATION ${CMAKE_INSTALL_DATADIR}/stria)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Stria project")
set(CPACK_PACKAGE_DESCRIPTION
    "Measures parts with two or more cameras and a line laser, judges them\nagainst a recipe, and reports to a PLC, a browser and an MQTT broker.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# OpenCV's image formats are loaded on first use, so they are not among the links.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libopencv-imgcodecs406, systemd | systemd-sysusers")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "bash-completion, ca-certificates")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
foreach(script postinst prerm postrm)
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/debian/${script})
endforeach()
include(CPack)

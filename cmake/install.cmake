# The libraries, the headers, and the files through which pkg-config and find_package() find them.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/gpuperf)
install(TARGETS gpuperf gpuperf_static EXPORT gpuperf_targets)
install(DIRECTORY include/gpuperf TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
if(gpuperf_yaml_notice)
  install(FILES ${gpuperf_yaml_notice} TYPE DOC RENAME LICENSE.libyaml)
endif()
install(EXPORT gpuperf_targets NAMESPACE gpuperf:: FILE gpuperf-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(gpuperf-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/gpuperf-config.cmake ${PROJECT_BINARY_DIR}/gpuperf-config-version.cmake DESTINATION ${package_dir})

# Paths are relative to the .pc file, so that `cmake --install --prefix` and a moved prefix both work.
file(RELATIVE_PATH pc_to_includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(gpuperf.pc.in gpuperf.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/gpuperf.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

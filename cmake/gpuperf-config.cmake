# find_package(gpuperf) gives gpuperf::gpuperf (shared) and gpuperf::static. Only the latter needs libyaml's headers.
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND AND NOT TARGET PkgConfig::GPUPERF_YAML)
  pkg_check_modules(GPUPERF_YAML QUIET IMPORTED_TARGET yaml-0.1)
endif()
include("${CMAKE_CURRENT_LIST_DIR}/gpuperf-targets.cmake")

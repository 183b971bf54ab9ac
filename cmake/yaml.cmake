# Finds libyaml. Sets gpuperf_shared_yaml to what the shared library links and, if that is the archive, gpuperf_yaml_notice
# to the licence that must then travel with it.
include(CheckCSourceCompiles)

find_package(PkgConfig REQUIRED)
pkg_check_modules(GPUPERF_YAML IMPORTED_TARGET GLOBAL yaml-0.1)
if(NOT GPUPERF_YAML_FOUND)
  message(FATAL_ERROR "libyaml's headers are missing. Install libyaml-dev (Debian, Ubuntu), libyaml-devel (Fedora) "
                      "or libyaml (Homebrew, Arch).")
endif()
find_library(GPUPERF_YAML_ARCHIVE libyaml.a HINTS ${GPUPERF_YAML_LIBRARY_DIRS} ${GPUPERF_YAML_LIBDIR}
  DOC "libyaml's static library")
find_file(GPUPERF_YAML_LICENSE NAMES copyright License LICENSE NO_DEFAULT_PATH
  PATHS ${GPUPERF_YAML_PREFIX}/share/doc/libyaml-dev ${GPUPERF_YAML_PREFIX}/share/licenses/libyaml
  DOC "libyaml's licence, to install beside a library that has it linked in")
mark_as_advanced(GPUPERF_YAML_ARCHIVE GPUPERF_YAML_LICENSE)

function(gpuperf_check_yaml_archive)
  set(CMAKE_REQUIRED_LINK_OPTIONS -shared)
  set(CMAKE_REQUIRED_FLAGS -fPIC)
  set(CMAKE_REQUIRED_LIBRARIES ${GPUPERF_YAML_ARCHIVE})
  check_c_source_compiles("int yaml_parser_parse(void *, void *); int main(void) { return yaml_parser_parse(0, 0); }"
    GPUPERF_YAML_ARCHIVE_IS_PIC)
endfunction()

set(gpuperf_shared_yaml PkgConfig::GPUPERF_YAML)
if(GPUPERF_STATIC_YAML)
  if(GPUPERF_YAML_ARCHIVE)
    gpuperf_check_yaml_archive()
  endif()
  if(GPUPERF_YAML_ARCHIVE_IS_PIC AND GPUPERF_YAML_LICENSE)
    set(gpuperf_shared_yaml ${GPUPERF_YAML_ARCHIVE})
    set(gpuperf_yaml_notice ${GPUPERF_YAML_LICENSE})
  else()
    # An install from source on this very machine still works, so this is no error.
    message(WARNING "libyaml stays a shared library, which whoever runs this build must have. To link it in, set "
                    "GPUPERF_YAML_ARCHIVE to a position-independent libyaml.a and GPUPERF_YAML_LICENSE to its licence.")
  endif()
endif()

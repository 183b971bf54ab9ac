file(GLOB sources CONFIGURE_DEPENDS */*.c)
file(GLOB device_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/devices/*/*.yaml)

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/builtin_devices.c)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}/devices -DOUTPUT=${embedded}
          -P ${PROJECT_SOURCE_DIR}/cmake/embed_devices.cmake
  DEPENDS ${device_files} ${PROJECT_SOURCE_DIR}/cmake/embed_devices.cmake
  COMMENT "Embedding the device database" VERBATIM)

add_library(gpuperf_objects OBJECT ${sources} ${embedded})
gpuperf_strict(gpuperf_objects)
set_target_properties(gpuperf_objects PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(gpuperf_objects PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
# Without fused multiply-adds, results are the same on every processor.
target_compile_options(gpuperf_objects PRIVATE -Wconversion -Wmissing-prototypes -ffp-contract=off -fno-math-errno
  -fno-trapping-math
  $<$<PLATFORM_ID:Linux>:-fno-semantic-interposition>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_C_FLAGS MATCHES "-m(tune|arch)=")
  # GCC's generic tuning clears an estimate with `rep stos`, which takes a tenth of a query. This needs no newer processor.
  file(GLOB timing_sources timing/*.c)
  set_source_files_properties(${timing_sources} PROPERTIES COMPILE_OPTIONS -mtune=skylake)
endif()
target_link_libraries(gpuperf_objects PRIVATE PkgConfig::GPUPERF_YAML)

add_library(gpuperf SHARED $<TARGET_OBJECTS:gpuperf_objects>)
add_library(gpuperf_static STATIC $<TARGET_OBJECTS:gpuperf_objects>)
add_library(gpuperf::gpuperf ALIAS gpuperf)
add_library(gpuperf::static ALIAS gpuperf_static)
foreach(target gpuperf gpuperf_static)
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${target} PRIVATE PkgConfig::GPUPERF_YAML m)
endforeach()
set_target_properties(gpuperf PROPERTIES SOVERSION 1 VERSION 1.${PROJECT_VERSION_MINOR}.${PROJECT_VERSION_PATCH})
set_target_properties(gpuperf_static PROPERTIES OUTPUT_NAME gpuperf EXPORT_NAME static)

if(NOT APPLE)
  target_link_options(gpuperf PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/gpuperf.map)
  set_target_properties(gpuperf PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/gpuperf.map)
endif()

pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

add_library(test_support STATIC support/allocations.c support/support.c)
gpuperf_strict(test_support)
# The suites link the static library, so that they can reach each processor's path as well as the public calls.
target_link_libraries(test_support PUBLIC gpuperf::static PkgConfig::CHECK m)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/lib)
target_compile_definitions(test_support PUBLIC TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data" _POSIX_C_SOURCE=200809L)
target_compile_options(test_support PUBLIC $<$<C_COMPILER_ID:Clang,AppleClang>:-Wno-gnu-zero-variadic-macro-arguments>)
if(NOT APPLE)
  target_link_options(test_support PUBLIC LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=free
    LINKER:--undefined=__wrap_malloc)
  target_compile_definitions(test_support PUBLIC HAVE_WRAPPED_ALLOCATOR)
endif()
if(GPUPERF_CUDA_INCLUDE_DIR)
  target_include_directories(test_support SYSTEM PUBLIC ${GPUPERF_CUDA_INCLUDE_DIR})
  target_compile_definitions(test_support PUBLIC HAVE_CUDA_OCCUPANCY)
endif()

# One program for each module of lib/.
file(GLOB modules RELATIVE ${PROJECT_SOURCE_DIR}/lib LIST_DIRECTORIES true ${PROJECT_SOURCE_DIR}/lib/*)
list(FILTER modules EXCLUDE REGEX "\\.")
foreach(module IN LISTS modules)
  file(GLOB sources CONFIGURE_DEPENDS ${module}/*.c)
  add_executable(test_${module} ${sources} support/main.c)
  gpuperf_strict(test_${module})
  target_link_libraries(test_${module} PRIVATE test_support)
  add_test(NAME ${module} COMMAND test_${module})
endforeach()

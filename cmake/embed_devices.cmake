# Writes the C source that holds devices/*/*.yaml, with an index of their names.
#   cmake -DROOT=<devices folder> -DOUTPUT=<file.c> -P embed_devices.cmake
# Each file holds one device, named as the file is, with driver_name and aliases on one line each. The index lets the
# library open a device by parsing only its own lineage; a test holds the index to what the YAML parser reads.

file(GLOB paths RELATIVE "${ROOT}" "${ROOT}/*/*.yaml")
list(SORT paths COMPARE NATURAL)
set(arrays "")
set(rows "")
set(number 0)
foreach(path IN LISTS paths)
  get_filename_component(id "${path}" NAME_WLE)
  file(READ "${ROOT}/${path}" text)
  file(READ "${ROOT}/${path}" hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")

  set(names "")
  if(text MATCHES "\n    driver_name: ([^\r\n]+)")
    string(APPEND names "\"${CMAKE_MATCH_1}\", ")
  endif()
  if(text MATCHES "\n    aliases: \\[([^\r\n]+)\\]")
    string(REPLACE "\"" "" aliases "${CMAKE_MATCH_1}")
    string(REPLACE ", " "\", \"" aliases "${aliases}")
    string(APPEND names "\"${aliases}\", ")
  endif()
  set(is_template false)
  if(text MATCHES "\n    template: true" OR path MATCHES "^calibration/")
    set(is_template true)
  endif()

  string(APPEND arrays "static const unsigned char YAML_${number}[] = {${bytes}};\n"
                       "static const char *const NAMES_${number}[] = {${names}NULL};\n")
  string(APPEND rows "    {\"${id}\", \"devices/${path}\", NAMES_${number}, ${is_template}, "
                     "YAML_${number}, sizeof YAML_${number}},\n")
  math(EXPR number "${number} + 1")
endforeach()

file(WRITE "${OUTPUT}" "/* Generated from devices/ by cmake/embed_devices.cmake. */\n#include \"device/catalog.h\"\n\n"
  "${arrays}\nconst struct builtin gpuperf_priv_builtins[] = {\n${rows}};\n"
  "const size_t gpuperf_priv_builtin_count = ${number};\n")

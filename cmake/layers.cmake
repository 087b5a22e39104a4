# tellus_layer(NAME [USES layers...] [HEADERS public headers...])
#
# Makes src/NAME/*.c into the static library tellus_NAME. The layer may use those it names and
# whatever they may use.
function(tellus_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;HEADERS")
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  if(NOT sources)
    set(sources ${PROJECT_BINARY_DIR}/empty.c)
    file(CONFIGURE OUTPUT ${sources} CONTENT "typedef int tl_empty;\n")
  endif()
  add_library(tellus_${name} STATIC ${sources})
  foreach(used IN LISTS layer_USES)
    target_link_libraries(tellus_${name} PUBLIC tellus_${used})
  endforeach()
endfunction()

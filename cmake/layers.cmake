# tellus_layer(NAME [PUBLIC_ONLY] [USES layers...] [HEADERS public headers...]
#              [FOREIGN library headers...])
#
# Makes src/NAME/*.c into the static library tellus_NAME. The layer may use those it names and
# whatever they may use. HEADERS and FOREIGN belong to the layer, so only it and those above may
# include them; several layers may list one FOREIGN header. With PUBLIC_ONLY it may include only the
# public headers of others. The build fails at an #include that goes against this.
function(tellus_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "PUBLIC_ONLY" "" "USES;HEADERS;FOREIGN")
  list(TRANSFORM layer_HEADERS REPLACE "(.+)" "tellus/\\1.h")

  file(GLOB sources CONFIGURE_DEPENDS src/${name}/*.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  # What libraries.cmake compiles is not compiled again.
  get_property(compiled GLOBAL PROPERTY TELLUS_COMPILED)
  get_property(objects GLOBAL PROPERTY TELLUS_OBJECTS_${name})
  list(REMOVE_ITEM sources ${compiled})
  list(TRANSFORM objects REPLACE "(.+)" "$<TARGET_OBJECTS:\\1>")
  add_library(tellus_${name} STATIC ${sources} ${objects}
                                    ${PROJECT_BINARY_DIR}/layers/${name}.checked)

  set(allowed ${name})
  foreach(used IN LISTS layer_USES)
    target_link_libraries(tellus_${name} PUBLIC tellus_${used})
    get_target_property(inherited tellus_${used} TELLUS_ALLOWED)
    list(APPEND allowed ${inherited})
  endforeach()
  list(REMOVE_DUPLICATES allowed)
  set_target_properties(tellus_${name} PROPERTIES TELLUS_ALLOWED "${allowed}")

  set(facts "set(allowed_${name} ${allowed})\nset(owner_${name} ${name})\n")
  string(APPEND facts "set(public_only_${name} ${layer_PUBLIC_ONLY})\n")
  foreach(header IN LISTS layer_HEADERS layer_FOREIGN)
    string(APPEND facts "list(APPEND owner_${header} ${name})\n")
  endforeach()
  set_property(GLOBAL APPEND_STRING PROPERTY TELLUS_LAYER_MAP "${facts}")

  list(TRANSFORM layer_HEADERS PREPEND ${PROJECT_SOURCE_DIR}/include/)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS src/${name}/*.c src/${name}/*.h src/${name}/*.inl
       ${layer_HEADERS})
  set(map ${PROJECT_BINARY_DIR}/layers/map.cmake)
  set(checker ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake)
  add_custom_command(
    OUTPUT layers/${name}.checked
    COMMAND ${CMAKE_COMMAND} -DMAP=${map} -DLAYER=${name} "-DFILES=${files}" -P ${checker}
    COMMAND ${CMAKE_COMMAND} -E touch layers/${name}.checked
    DEPENDS ${files} ${map} ${checker}
    COMMENT "Checking what src/${name} includes"
    VERBATIM)
endfunction()

# Writes down who owns what, for check_includes.cmake. Call it after the last tellus_layer.
function(tellus_end_layers)
  get_property(facts GLOBAL PROPERTY TELLUS_LAYER_MAP)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/layers/map.cmake CONTENT "${facts}")
endfunction()

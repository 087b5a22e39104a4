# The library that a native game links: libtellus, shared and static, in native/ of the build. It
# takes the client's share of each layer, and needs only libsodium and the header of xxHash.
find_path(SODIUM_INCLUDE_DIR sodium.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(SODIUM_LIBRARY NAMES sodium libsodium REQUIRED)

set(native_from_world schema schema_manner schema_wire type value row edits result act animation animation_diff
                      playhead step step_delta step_text)
list(TRANSFORM native_from_world REPLACE "(.+)" "src/world/\\1.c")
file(GLOB native_sources CONFIGURE_DEPENDS src/base/*.c src/wire/*.c src/link/*.c src/client/*.c
     src/native/*.c)
list(FILTER native_sources EXCLUDE REGEX "/link/(budget|netcode_(claim|gate|issue|server))\\.c$")

add_library(native_objects OBJECT ${native_sources} ${native_from_world})
set_target_properties(native_objects PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(native_objects PRIVATE include src)
target_include_directories(native_objects SYSTEM PRIVATE ${SODIUM_INCLUDE_DIR}
                                                         ${XXHASH_INCLUDE_DIR})
target_compile_options(native_objects PRIVATE -ffunction-sections -fdata-sections)
if(WIN32)
  target_compile_definitions(native_objects PRIVATE __USE_MINGW_ANSI_STDIO=1)
  # MinGW's own isnan and isfinite set off this warning.
  target_compile_options(native_objects PRIVATE -Wno-float-conversion)
  set(native_needs ${SODIUM_LIBRARY} ws2_32)
else()
  set(native_needs ${SODIUM_LIBRARY} Threads::Threads m)
endif()

add_library(native_shared SHARED $<TARGET_OBJECTS:native_objects>)
add_library(native_static STATIC $<TARGET_OBJECTS:native_objects>)
add_library(tellus::shared ALIAS native_shared)
add_library(tellus::static ALIAS native_static)
foreach(library native_shared native_static)
  target_include_directories(${library} INTERFACE include)
  target_link_libraries(${library} PRIVATE ${native_needs})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME tellus ARCHIVE_OUTPUT_DIRECTORY native
                        LIBRARY_OUTPUT_DIRECTORY native RUNTIME_OUTPUT_DIRECTORY native)
endforeach()

# The shared library exports the functions that these headers declare, and nothing else.
set(native_exports "")
foreach(name animation base client native schema step value)
  set(header ${PROJECT_SOURCE_DIR}/include/tellus/${name}.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(REGEX REPLACE "(//|\ntypedef )[^\n]*" "" text "${text}")
  string(REGEX MATCHALL "tl_[a-z0-9_]+\\(" functions "${text}")
  list(TRANSFORM functions REPLACE "\\(" "")
  list(APPEND native_exports ${functions})
endforeach()

set(exports ${PROJECT_BINARY_DIR}/native/exports)
if(WIN32)
  list(JOIN native_exports "\n" names)
  file(CONFIGURE OUTPUT ${exports}.def CONTENT "EXPORTS\n${names}\n")
  target_sources(native_shared PRIVATE ${exports}.def)
  target_link_options(native_shared PRIVATE -static-libgcc LINKER:--gc-sections)
  set_target_properties(native_shared PROPERTIES PREFIX "")
elseif(APPLE)
  list(JOIN native_exports "\n_" names)
  file(CONFIGURE OUTPUT ${exports} CONTENT "_${names}\n")
  target_link_options(native_shared PRIVATE LINKER:-exported_symbols_list,${exports},-dead_strip)
  set_target_properties(native_shared PROPERTIES LINK_DEPENDS ${exports})
else()
  # It is never unloaded, since a thread that looks up a name may outlive a game's use of it.
  list(JOIN native_exports ";\n" names)
  file(CONFIGURE OUTPUT ${exports} CONTENT "{\nglobal:\n${names};\nlocal: *;\n};\n")
  target_link_options(native_shared PRIVATE
                      LINKER:--version-script=${exports},--gc-sections,-z,nodelete)
  set_target_properties(native_shared PROPERTIES LINK_DEPENDS ${exports})
endif()

# The example is built where SDL2 is found.
find_package(SDL2 2.0.18 CONFIG QUIET)
if(SDL2_FOUND)
  add_executable(meadow examples/meadow/main.c examples/meadow/draw.c)
  set_target_properties(meadow PROPERTIES RUNTIME_OUTPUT_DIRECTORY native)
  target_link_libraries(meadow PRIVATE native_shared $<TARGET_NAME_IF_EXISTS:SDL2::SDL2main>
                                       SDL2::SDL2)
endif()

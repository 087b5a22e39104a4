# The libraries that a native game links, shared and static, in native/ of the build. libtellus
# takes the client's share of each layer, and needs only libsodium and the header of xxHash. Where
# Lua is found, libtellus-lua is the same with the sandbox added, to predict a game written in Lua.
find_path(SODIUM_INCLUDE_DIR sodium.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(SODIUM_LIBRARY NAMES sodium libsodium REQUIRED)
find_package(Lua 5.4 EXACT QUIET)

if(WIN32)
  # A world's queue has a mutex, which should not cost a game another DLL.
  set(native_needs ${SODIUM_LIBRARY} ws2_32 -l:libwinpthread.a)
else()
  set(native_needs ${SODIUM_LIBRARY} Threads::Threads m)
endif()

# tellus_native_objects(TARGET LAYERS layers... WITHOUT patterns of the server's files...)
function(tellus_native_objects target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "LAYERS;WITHOUT")
  list(TRANSFORM given_LAYERS REPLACE "(.+)" "src/\\1/*.c")
  file(GLOB sources CONFIGURE_DEPENDS ${given_LAYERS})
  foreach(pattern IN LISTS given_WITHOUT)
    list(FILTER sources EXCLUDE REGEX "/src/${pattern}\\.c$")
  endforeach()
  add_library(${target} OBJECT ${sources})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON
                                             EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(${target} PRIVATE include src)
  target_include_directories(${target} SYSTEM PRIVATE ${SODIUM_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
  target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections)
  if(WIN32)
    target_compile_definitions(${target} PRIVATE __USE_MINGW_ANSI_STDIO=1)
    # MinGW's own isnan and isfinite set off this warning.
    target_compile_options(${target} PRIVATE -Wno-float-conversion)
  endif()
endfunction()

# Has a shared library export the functions that some public headers declare, and nothing else.
function(tellus_export library)
  set(exported "")
  foreach(name IN LISTS ARGN)
    set(header ${PROJECT_SOURCE_DIR}/include/tellus/${name}.h)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
    file(READ ${header} text)
    string(REGEX REPLACE "(//|\ntypedef )[^\n]*" "" text "${text}")
    string(REGEX MATCHALL "tl_[a-z0-9_]+\\(" functions "${text}")
    list(TRANSFORM functions REPLACE "\\(" "")
    list(APPEND exported ${functions})
  endforeach()

  set(exports ${PROJECT_BINARY_DIR}/native/${library}.exports)
  if(WIN32)
    list(JOIN exported "\n" names)
    file(CONFIGURE OUTPUT ${exports}.def CONTENT "EXPORTS\n${names}\n")
    target_sources(${library} PRIVATE ${exports}.def)
    target_link_options(${library} PRIVATE -static-libgcc LINKER:--gc-sections)
    set_target_properties(${library} PROPERTIES PREFIX "")
  elseif(APPLE)
    list(JOIN exported "\n_" names)
    file(CONFIGURE OUTPUT ${exports} CONTENT "_${names}\n")
    target_link_options(${library} PRIVATE LINKER:-exported_symbols_list,${exports},-dead_strip)
    set_target_properties(${library} PROPERTIES LINK_DEPENDS ${exports})
  else()
    # It is never unloaded, since a thread that looks up a name may outlive a game's use of it.
    list(JOIN exported ";\n" names)
    file(CONFIGURE OUTPUT ${exports} CONTENT "{\nglobal:\n${names};\nlocal: *;\n};\n")
    target_link_options(${library} PRIVATE
                        LINKER:--version-script=${exports},--gc-sections,-z,nodelete)
    set_target_properties(${library} PROPERTIES LINK_DEPENDS ${exports})
  endif()
endfunction()

# tellus_native_library(FILE [SUFFIX of the targets] OBJECTS targets... NEEDS libraries...
#                       HEADERS public headers...)
function(tellus_native_library file)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "SUFFIX" "OBJECTS;NEEDS;HEADERS")
  list(TRANSFORM given_OBJECTS REPLACE "(.+)" "$<TARGET_OBJECTS:\\1>")
  foreach(linkage shared static)
    set(library native_${linkage}${given_SUFFIX})
    string(TOUPPER ${linkage} type)
    add_library(${library} ${type} ${given_OBJECTS})
    add_library(tellus::${linkage}${given_SUFFIX} ALIAS ${library})
    target_include_directories(${library} INTERFACE include)
    target_link_libraries(${library} PRIVATE ${given_NEEDS})
    set_target_properties(${library} PROPERTIES OUTPUT_NAME ${file} ARCHIVE_OUTPUT_DIRECTORY native
                          LIBRARY_OUTPUT_DIRECTORY native RUNTIME_OUTPUT_DIRECTORY native)
  endforeach()
  tellus_export(native_shared${given_SUFFIX} ${given_HEADERS})
endfunction()

set(native_headers animation base client data native outside predict schema step tiles timer value
                   world)
tellus_native_objects(native_objects LAYERS base wire world link client predict native
                      WITHOUT world/mirror link/budget "link/netcode_(claim|gate|issue|server)")
tellus_native_library(tellus OBJECTS native_objects NEEDS ${native_needs} HEADERS ${native_headers})

if(NOT LUA_FOUND)
  return()
endif()

tellus_native_objects(native_lua_objects LAYERS script shared
                      WITHOUT "script/(acting|declare|expecting|game|result|rewind)"
                              "script/(http|json|outside)[a-z_]*"
                              "script/(sharing|testing|types|unsaved|(bot|items|maps)[a-z_]*)")
target_include_directories(native_lua_objects SYSTEM PRIVATE ${LUA_INCLUDE_DIR})
tellus_native_library(tellus-lua SUFFIX _lua OBJECTS native_objects native_lua_objects
                      NEEDS ${LUA_LIBRARIES} ${native_needs} HEADERS ${native_headers} shared)

# The example is built where SDL2 is found too.
find_package(SDL2 2.0.18 CONFIG QUIET)
if(SDL2_FOUND)
  add_executable(meadow examples/meadow/main.c examples/meadow/draw.c)
  set_target_properties(meadow PROPERTIES RUNTIME_OUTPUT_DIRECTORY native)
  target_link_libraries(meadow PRIVATE native_shared_lua $<TARGET_NAME_IF_EXISTS:SDL2::SDL2main>
                                       SDL2::SDL2)
endif()

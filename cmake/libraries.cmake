# The libraries that a game links, each shared and static, in native/ of the build:
#
#   libtellus-client      the client's share of each layer; needs libsodium and the header of xxHash
#   libtellus-client-lua  the same with the sandbox, to predict a game written in Lua
#   libtellus             all that include/tellus declares
#
# A source is compiled once: the layers, and so the program, take these objects as their own.
find_path(SODIUM_INCLUDE_DIR sodium.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(SODIUM_LIBRARY NAMES sodium libsodium REQUIRED)
find_package(Lua 5.4 EXACT QUIET)

if(WIN32)
  # A world's queue has a mutex, which should not cost a game another DLL.
  set(client_needs ${SODIUM_LIBRARY} ws2_32 -l:libwinpthread.a)
else()
  set(client_needs ${SODIUM_LIBRARY} Threads::Threads m)
endif()

# tellus_part(PART LAYERS layers... [WITHOUT patterns of files...])
#
# Compiles the files of some layers that no earlier part has, and sets PART_objects to the targets.
# For tellus_layer it notes the files in TELLUS_COMPILED, and the targets in TELLUS_OBJECTS_layer.
function(tellus_part part)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "LAYERS;WITHOUT")
  get_property(compiled GLOBAL PROPERTY TELLUS_COMPILED)
  set(targets "")
  foreach(layer IN LISTS given_LAYERS)
    file(GLOB sources CONFIGURE_DEPENDS src/${layer}/*.c)
    list(REMOVE_ITEM sources ${compiled})
    foreach(pattern IN LISTS given_WITHOUT)
      list(FILTER sources EXCLUDE REGEX "/src/${pattern}\\.c$")
    endforeach()
    set(target tellus_${layer}_for_${part})
    add_library(${target} OBJECT EXCLUDE_FROM_ALL ${sources})
    list(APPEND targets ${target})
    set_property(GLOBAL APPEND PROPERTY TELLUS_COMPILED ${sources})
    set_property(GLOBAL APPEND PROPERTY TELLUS_OBJECTS_${layer} ${target})

    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_include_directories(${target} PRIVATE include src)
    target_include_directories(${target} SYSTEM PRIVATE ${SODIUM_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
    target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections)
    if(layer MATCHES "^(script|shared)$")
      target_include_directories(${target} SYSTEM PRIVATE ${LUA_INCLUDE_DIR})
    endif()
    if(WIN32)
      target_compile_definitions(${target} PRIVATE __USE_MINGW_ANSI_STDIO=1)
      # MinGW's own isnan and isfinite set off this warning.
      target_compile_options(${target} PRIVATE -Wno-float-conversion)
    elseif(NOT APPLE)
      # Or else -fPIC would forbid inlining any function that is not static.
      target_compile_options(${target} PRIVATE -fno-semantic-interposition)
    endif()
  endforeach()
  set(${part}_objects ${targets} PARENT_SCOPE)
endfunction()

# Has a shared library export the functions that some public headers declare, and nothing else.
function(tellus_export library)
  set(exported "")
  foreach(header IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
    file(READ ${header} text)
    string(REGEX REPLACE "(//|\ntypedef |\nstatic inline )[^\n]*" "" text "${text}")
    string(REGEX MATCHALL "tl_[a-z0-9_]+\\(" functions "${text}")
    list(TRANSFORM functions REPLACE "\\(" "")
    list(APPEND exported ${functions})
  endforeach()

  set(exports ${PROJECT_BINARY_DIR}/exports/${library})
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
    # Its calls to itself go straight there, as they do in the program.
    list(JOIN exported ";\n" names)
    file(CONFIGURE OUTPUT ${exports} CONTENT "{\nglobal:\n${names};\nlocal: *;\n};\n")
    target_link_options(${library} PRIVATE "LINKER:--version-script=${exports}"
                        LINKER:--gc-sections,-z,nodelete,-Bsymbolic-functions)
    set_target_properties(${library} PROPERTIES LINK_DEPENDS ${exports})
  endif()
endfunction()

# tellus_library(FILE NAME name ABOUT text OBJECTS targets... NEEDS libraries... HEADERS files...)
#
# Makes libFILE as tellus::NAME and tellus::NAME_static, and adds FILE to tellus_libraries.
function(tellus_library file)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "NAME;ABOUT" "OBJECTS;NEEDS;HEADERS")
  list(TRANSFORM given_OBJECTS REPLACE "(.+)" "$<TARGET_OBJECTS:\\1>")
  add_library(${file}-shared SHARED ${given_OBJECTS})
  add_library(${file}-static STATIC ${given_OBJECTS})
  add_library(tellus::${given_NAME} ALIAS ${file}-shared)
  add_library(tellus::${given_NAME}_static ALIAS ${file}-static)
  tellus_export(${file}-shared ${given_HEADERS})

  # Before 1.0, each minor version may change the ABI.
  set_target_properties(${file}-shared PROPERTIES EXPORT_NAME ${given_NAME} VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  set_target_properties(${file}-static PROPERTIES EXPORT_NAME ${given_NAME}_static
                        TELLUS_ABOUT "${given_ABOUT}" TELLUS_NEEDS "${given_NEEDS}")
  foreach(library ${file}-shared ${file}-static)
    target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    target_link_libraries(${library} PRIVATE ${given_NEEDS})
    set_target_properties(${library} PROPERTIES OUTPUT_NAME ${file})
    if(tellus_is_top_level)
      set_target_properties(${library} PROPERTIES ARCHIVE_OUTPUT_DIRECTORY native
                            LIBRARY_OUTPUT_DIRECTORY native RUNTIME_OUTPUT_DIRECTORY native)
    elseif(NOT TELLUS_INSTALL) # a parent waits only for what it links
      set_target_properties(${library} PROPERTIES EXCLUDE_FROM_ALL ON)
    endif()
  endforeach()
  set(tellus_libraries ${tellus_libraries} ${file} PARENT_SCOPE)
endfunction()

set(tellus_libraries "")
set(public ${PROJECT_SOURCE_DIR}/include/tellus)
set(client_headers animation base client data native outside predict schema step tiles timer value
                   world)
list(TRANSFORM client_headers REPLACE "(.+)" "${public}/\\1.h")
tellus_part(client LAYERS base wire world link client predict native
            WITHOUT world/mirror "world/scene(_[a-z]+)?" link/budget
                    "link/netcode_(claim|gate|issue|server)")
tellus_library(tellus-client NAME client ABOUT "The native client of Tellus"
               OBJECTS ${client_objects} NEEDS ${client_needs} HEADERS ${client_headers})

if(NOT LUA_FOUND)
  message(STATUS "Tellus found no Lua 5.4, so its only library is tellus::client")
  return()
endif()

tellus_part(lua LAYERS script shared
            WITHOUT "script/(acting|declare|expecting|game|result|rewind)"
                    "script/(http|json|outside|scene)[a-z_]*"
                    "script/(sharing|testing|types|unsaved|(bot|items|maps)[a-z_]*)")
tellus_library(tellus-client-lua NAME client_lua
               ABOUT "The native client of Tellus, which can predict a game written in Lua"
               OBJECTS ${client_objects} ${lua_objects} NEEDS ${LUA_LIBRARIES} ${client_needs}
               HEADERS ${client_headers} ${public}/shared.h)

file(GLOB all_headers CONFIGURE_DEPENDS ${public}/*.h)
tellus_part(server LAYERS world link sync items rewind)
tellus_library(tellus NAME tellus ABOUT "Shared game worlds: their state, servers and clients"
               OBJECTS ${client_objects} ${lua_objects} ${server_objects}
               NEEDS ${LUA_LIBRARIES} ${client_needs} HEADERS ${all_headers})

# The example is built where SDL2 is found too.
if(tellus_is_top_level)
  find_package(SDL2 2.0.18 CONFIG QUIET)
  if(SDL2_FOUND)
    add_executable(meadow examples/meadow/main.c examples/meadow/draw.c)
    set_target_properties(meadow PROPERTIES RUNTIME_OUTPUT_DIRECTORY native)
    target_link_libraries(meadow PRIVATE tellus::client_lua $<TARGET_NAME_IF_EXISTS:SDL2::SDL2main>
                                         SDL2::SDL2)
  endif()
endif()

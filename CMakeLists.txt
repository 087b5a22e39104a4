cmake_minimum_required(VERSION 3.20)
project(tellus VERSION 0.1.0 LANGUAGES C)

# As part of another project it builds only the libraries, and leaves that project's settings alone.
string(COMPARE EQUAL "${PROJECT_SOURCE_DIR}" "${CMAKE_SOURCE_DIR}" tellus_is_top_level)

option(TELLUS_WERROR "Treat compiler warnings as errors" OFF)
option(TELLUS_SERVER "Build the program; without it, only the libraries" ${tellus_is_top_level})
option(TELLUS_INSTALL "Have `cmake --install` install Tellus" ${tellus_is_top_level})
option(TELLUS_TESTS "Build the tests, which need cmocka and a C++ compiler" ${tellus_is_top_level})
option(TELLUS_WEB "Build the page's assets, if their tools are installed" ${tellus_is_top_level})
option(TELLUS_FUZZ "Build the fuzz targets, which need clang and the tests" OFF)
set(TELLUS_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
if(tellus_is_top_level)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
  endif()
endif()

# No fused multiply-add: results must be the same on every machine.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow -Wconversion
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>" -Wvla)
# Sets of entities are masks, and counting their bits takes an instruction from about 2009.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$" AND TELLUS_SERVER)
  add_compile_options(-march=x86-64-v2)
endif()
if(TELLUS_WERROR)
  add_compile_options(-Werror)
endif()
if(TELLUS_FUZZ)
  set(TELLUS_SANITIZE fuzzer-no-link,address,undefined)
endif()
if(TELLUS_SANITIZE)
  add_compile_options(-fsanitize=${TELLUS_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${TELLUS_SANITIZE})
endif()

find_package(Threads REQUIRED)
include(cmake/libraries.cmake)
if(NOT TELLUS_SERVER)
  include(cmake/install.cmake)
  return()
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED libxxhash)
pkg_check_modules(lua REQUIRED IMPORTED_TARGET lua5.4)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(uv REQUIRED IMPORTED_TARGET libuv)
pkg_check_modules(websockets REQUIRED IMPORTED_TARGET libwebsockets)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl>=7.87)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(expat REQUIRED IMPORTED_TARGET expat)
pkg_check_modules(nats REQUIRED IMPORTED_TARGET libnats>=3.4.1)

include(cmake/layers.cmake)

tellus_layer(base HEADERS base meter)
tellus_layer(wire USES base HEADERS delta motion)
tellus_layer(world USES wire
             HEADERS animation data outside queue scene schema step system tiles timer value world)
tellus_layer(link USES wire HEADERS netsim token FOREIGN sodium.h)
tellus_layer(sync USES world link HEADERS server told)
tellus_layer(client USES world link HEADERS client)
tellus_layer(predict USES client HEADERS predict)
tellus_layer(native USES predict HEADERS native)
tellus_layer(items PUBLIC_ONLY USES world HEADERS handler items)
tellus_layer(rewind USES world HEADERS rewind)
tellus_layer(maps USES base FOREIGN expat.h jansson.h sodium.h zlib.h zstd.h)
tellus_layer(script USES items maps rewind)
tellus_layer(shared USES predict script HEADERS shared)
tellus_layer(store USES world FOREIGN sqlite3.h zstd.h)
tellus_layer(host USES sync native shared store HEADERS tellus
             FOREIGN uv.h libwebsockets.h jansson.h curl/curl.h)
tellus_layer(cluster USES host FOREIGN nats/nats.h)
tellus_layer(cli USES cluster FOREIGN zlib.h)
tellus_end_layers()

target_include_directories(tellus_base PUBLIC include src)
target_include_directories(tellus_base SYSTEM PUBLIC ${xxhash_INCLUDE_DIRS})
target_link_libraries(tellus_base PUBLIC m)
target_link_libraries(tellus_world PUBLIC Threads::Threads)
target_link_libraries(tellus_link PUBLIC PkgConfig::sodium)
target_link_libraries(tellus_maps PUBLIC PkgConfig::expat PkgConfig::jansson PkgConfig::sodium
                                         PkgConfig::zlib PkgConfig::zstd)
target_link_libraries(tellus_script PUBLIC PkgConfig::lua)
target_link_libraries(tellus_store PUBLIC PkgConfig::sqlite PkgConfig::zstd)
target_compile_definitions(tellus_store PRIVATE _GNU_SOURCE)
target_link_libraries(tellus_host PUBLIC PkgConfig::uv PkgConfig::websockets PkgConfig::jansson
                                         PkgConfig::curl)
target_compile_definitions(tellus_host PUBLIC _GNU_SOURCE)
target_link_libraries(tellus_cluster PUBLIC PkgConfig::nats)
target_link_libraries(tellus_cli PUBLIC PkgConfig::zlib)

include(cmake/embedded.cmake)

add_executable(tellus src/cli/main.c)
target_link_libraries(tellus PRIVATE tellus_cli)

if(TELLUS_WEB)
  include(cmake/web.cmake)
endif()

include(cmake/install.cmake)

if(TELLUS_TESTS)
  enable_testing()
  include(cmake/tests.cmake)
  include(cmake/fuzz.cmake)
endif()

cmake_minimum_required(VERSION 3.20)
project(tellus VERSION 0.1.0 LANGUAGES C)

option(TELLUS_WERROR "Treat compiler warnings as errors" OFF)
option(TELLUS_TESTS "Build the tests, which need cmocka and a C++ compiler" ON)
option(TELLUS_WEB "Build the page's assets, if their tools are installed" ON)
set(TELLUS_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
endif()

# No fused multiply-add: results must be the same on every machine.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow -Wconversion
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>" -Wvla)
if(TELLUS_WERROR)
  add_compile_options(-Werror)
endif()
if(TELLUS_SANITIZE)
  add_compile_options(-fsanitize=${TELLUS_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${TELLUS_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED libxxhash)
pkg_check_modules(lua REQUIRED IMPORTED_TARGET lua5.4)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(uv REQUIRED IMPORTED_TARGET libuv)
pkg_check_modules(websockets REQUIRED IMPORTED_TARGET libwebsockets)

include(cmake/layers.cmake)

tellus_layer(base HEADERS base meter)
tellus_layer(wire USES base HEADERS delta motion)
tellus_layer(world USES wire HEADERS animation data queue schema step tiles timer value world)
tellus_layer(link USES wire HEADERS netsim token FOREIGN sodium.h)
tellus_layer(sync USES world link HEADERS server told)
tellus_layer(client USES world link HEADERS client)
tellus_layer(script USES world)
tellus_layer(host USES sync client script HEADERS tellus FOREIGN uv.h libwebsockets.h)
tellus_layer(cli USES host)
tellus_end_layers()

target_include_directories(tellus_base PUBLIC include src)
target_include_directories(tellus_base SYSTEM PUBLIC ${xxhash_INCLUDE_DIRS})
target_link_libraries(tellus_base PUBLIC m)
target_link_libraries(tellus_world PUBLIC Threads::Threads)
target_link_libraries(tellus_link PUBLIC PkgConfig::sodium)
target_link_libraries(tellus_script PUBLIC PkgConfig::lua)
target_link_libraries(tellus_host PUBLIC PkgConfig::uv PkgConfig::websockets)
target_compile_definitions(tellus_host PUBLIC _GNU_SOURCE)

include(cmake/starter.cmake)

add_executable(tellus src/cli/main.c)
target_link_libraries(tellus PRIVATE tellus_cli)

if(TELLUS_WEB)
  include(cmake/web.cmake)
endif()

if(TELLUS_TESTS)
  enable_testing()
  include(cmake/tests.cmake)
endif()

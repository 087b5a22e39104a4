# Each tests/LAYER/test_NAME.c is a cmocka program, and each *.test.mjs runs under Node.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# Every public header must compile alone, as C++.
enable_language(CXX)
file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include include/tellus/*.h)
add_library(tellus_headers_as_cxx OBJECT)
target_include_directories(tellus_headers_as_cxx PRIVATE include)
set_target_properties(tellus_headers_as_cxx PROPERTIES CXX_STANDARD 11 CXX_EXTENSIONS OFF)
foreach(header IN LISTS headers)
  set(source ${PROJECT_BINARY_DIR}/headers/${header}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "#include <${header}>\n")
  target_sources(tellus_headers_as_cxx PRIVATE ${source})
endforeach()

file(GLOB support CONFIGURE_DEPENDS tests/support/*.c)
add_library(tellus_test_support STATIC ${support})
target_include_directories(tellus_test_support PUBLIC tests)
target_compile_definitions(tellus_test_support
                           PUBLIC _GNU_SOURCE TELLUS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(tellus_test_support PUBLIC tellus_sync tellus_client PkgConfig::cmocka)

file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} tests/*/test_*.c)
foreach(source IN LISTS programs)
  cmake_path(GET source STEM name)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME layer)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
  target_link_libraries(${name} PRIVATE tellus_test_support)
  if(layer MATCHES "^(predict|native|items|maps|rewind|script|shared|store|host|cluster|cli)$")
    target_link_libraries(${name} PRIVATE tellus_${layer})
  endif()
  if(layer MATCHES "^(items|rewind|script)$") # whose tests take snapshots
    target_link_libraries(${name} PRIVATE tellus_store)
  endif()
  if(layer STREQUAL "native")
    target_link_libraries(${name} PRIVATE tellus_shared)
  endif()
  if(layer STREQUAL "cluster") # which `make test-cluster` runs
    continue()
  endif()
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS ${layer} TIMEOUT 240
                                          ENVIRONMENT TELLUS=${PROJECT_BINARY_DIR}/tellus)
endforeach()

file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} tests/*.test.mjs)
foreach(source IN LISTS scripts)
  string(REGEX REPLACE "^tests/(.*)\\.test\\.mjs$" "\\1" name ${source})
  string(REGEX REPLACE "/.*" "" layer ${name})
  add_test(NAME ${name} COMMAND node --test ${source} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS "${layer};node" TIMEOUT 240
                                          ENVIRONMENT TELLUS=${PROJECT_BINARY_DIR}/tellus)
endforeach()

add_executable(embed examples/embed.c)
target_link_libraries(embed PRIVATE tellus::tellus m)
add_test(NAME example_embed COMMAND embed)
set_tests_properties(
  example_embed
  PROPERTIES PASS_REGULAR_EXPRESSION "1 is refused.*2 has 6 legs.*At 2.5, 0.5 lies a gem of 87 carats"
             FAIL_REGULAR_EXPRESSION "Sanitizer|runtime error")

add_executable(sorter examples/sorter.c)
target_link_libraries(sorter PRIVATE tellus::tellus)
add_test(NAME example_sorter COMMAND sorter)
set_tests_properties(
  example_sorter
  PROPERTIES PASS_REGULAR_EXPRESSION "left chest has 0 iron and 7[0-5] coal.*has 7[0-5] iron and 0 coal"
             FAIL_REGULAR_EXPRESSION "Sanitizer|runtime error")

add_executable(dash examples/dash.c)
target_link_libraries(dash PRIVATE tellus::tellus)
add_test(NAME example_dash COMMAND dash)
string(CONCAT dash_says "off: the client has x 0.7, 1 boxes, 0 coins. the server x 0.5,"
              ".*x 2.5, 0 boxes, 0 coins. the server x 2.5, 1 boxes"
              ".*x 2.5, 0 boxes, 87 coins. the server x 2.5, 0 boxes.*Corrections: 0")
set_tests_properties(example_dash PROPERTIES PASS_REGULAR_EXPRESSION "${dash_says}"
                                             FAIL_REGULAR_EXPRESSION "Sanitizer|runtime error")

# `make test` has five slots. Most tests take two, so one that mostly waits can run beside two others.
get_directory_property(all_tests TESTS)
set_tests_properties(${all_tests} PROPERTIES PROCESSORS 2)
set_tests_properties(
  web/arena web/kill web/reconnect web/identity test_native cli/bots cli/bots_links cli/limits
  PROPERTIES PROCESSORS 1 COST 1000 RESOURCE_LOCK waiting)

# Each tests/fuzz/fuzz_NAME.c is a libFuzzer target. Any build with tests compiles them, so that they
# keep up with the code; only one with TELLUS_FUZZ links them.
file(GLOB targets CONFIGURE_DEPENDS tests/fuzz/fuzz_*.c)
file(GLOB shared CONFIGURE_DEPENDS tests/fuzz/*.c)
list(REMOVE_ITEM shared ${targets})

if(NOT TELLUS_FUZZ)
  add_library(tellus_fuzz_targets OBJECT ${targets} ${shared})
  target_link_libraries(tellus_fuzz_targets PRIVATE tellus_test_support tellus_cli)
  return()
endif()

# Following comparisons would take a third of the time, and tells little about streams of bits.
foreach(layer base wire world sync client items store)
  get_property(objects GLOBAL PROPERTY TELLUS_OBJECTS_${layer})
  set_property(TARGET tellus_${layer} ${objects} APPEND
               PROPERTY COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp)
endforeach()

# Coverage of the checks would only distract the fuzzer.
target_compile_options(tellus_test_support PUBLIC -fno-sanitize=fuzzer-no-link)
add_library(tellus_fuzz_support STATIC ${shared})
target_link_libraries(tellus_fuzz_support PUBLIC tellus_test_support)

add_custom_target(fuzzers)
foreach(source IN LISTS targets)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE tellus_fuzz_support)
  if(name MATCHES "^fuzz_(http|text)$")
    target_link_libraries(${name} PRIVATE tellus_host)
  elseif(name MATCHES "^fuzz_(client|predict)$")
    target_link_libraries(${name} PRIVATE tellus_predict)
  elseif(name STREQUAL "fuzz_map")
    target_link_libraries(${name} PRIVATE tellus_maps)
  elseif(name STREQUAL "fuzz_blueprint")
    target_link_libraries(${name} PRIVATE tellus_cli)
  elseif(name MATCHES "^fuzz_(store|factory|parcel)$")
    target_link_libraries(${name} PRIVATE tellus_store tellus_items)
  endif()
  target_link_options(${name} PRIVATE -fsanitize=fuzzer -no-pie)
  add_dependencies(fuzzers ${name})
endforeach()

# Fails if a file includes something of a layer that its own may not use.
#
#   cmake -DMAP=build/layers/map.cmake -DLAYER=wire "-DFILES=a.c;b.h" -P check_includes.cmake
cmake_minimum_required(VERSION 3.20)
include(${MAP})

foreach(file IN LISTS FILES)
  file(STRINGS ${file} lines REGEX "^[ \t]*#[ \t]*include" ENCODING UTF-8)
  string(REGEX MATCHALL "include[ \t]*[<\"][^>\"]+" includes "${lines}")
  foreach(include IN LISTS includes)
    string(REGEX MATCH "[^<\"]+$" header "${include}")
    string(REGEX REPLACE "/.*" "" folder "${header}")
    set(owner "${owner_${header}}")
    if(NOT owner)
      set(owner "${owner_${folder}}")
    endif()

    if(header MATCHES "(^|/)\\.\\.?/")
      message(SEND_ERROR "${file} includes ${header}: name a header as LAYER/NAME.h")
    elseif(folder STREQUAL "tellus" AND NOT owner)
      message(SEND_ERROR "${file} includes ${header}, which no layer in CMakeLists.txt lists")
    elseif(owner AND NOT owner IN_LIST allowed_${LAYER})
      message(SEND_ERROR "${file} includes ${header}, but ${LAYER} may not use ${owner}")
    elseif(file MATCHES "/include/tellus/[^/]+$" AND owner AND NOT folder STREQUAL "tellus")
      message(SEND_ERROR "${file} is public, and includes ${header}, which is not")
    endif()
  endforeach()
endforeach()

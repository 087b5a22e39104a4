# What `cmake --install` installs. Only the systemd unit names the prefix; the rest can be moved.
if(NOT TELLUS_INSTALL)
  return()
endif()

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(templates ${PROJECT_SOURCE_DIR}/packaging)
set(made ${PROJECT_BINARY_DIR}/packaging)

# Writes FILE.pc for a library. Its paths lead from wherever it lies.
function(tellus_pkg_config file)
  get_target_property(about ${file}-static TELLUS_ABOUT)
  get_target_property(needs ${file}-static TELLUS_NEEDS)
  list(TRANSFORM needs REPLACE "^.*/lib([^/]+)\\.(so|a|dylib|tbd)$" "\\1")
  list(TRANSFORM needs REPLACE "^Threads::Threads$" "-pthread")
  list(TRANSFORM needs REPLACE "^([a-z][^/]*)$" "-l\\1")
  list(REVERSE needs) # of two alike, a linker needs the last
  list(REMOVE_DUPLICATES needs)
  list(REVERSE needs)
  list(JOIN needs " " needs)
  file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(${templates}/tellus.pc.in ${made}/${file}.pc @ONLY)
  install(FILES ${made}/${file}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

foreach(file IN LISTS tellus_libraries)
  install(TARGETS ${file}-shared ${file}-static EXPORT tellus
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  tellus_pkg_config(${file})
endforeach()
install(DIRECTORY include/tellus TYPE INCLUDE)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/tellus)
write_basic_package_version_file(${made}/tellus-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT tellus NAMESPACE tellus:: FILE tellus-targets.cmake DESTINATION ${package})
install(FILES ${templates}/tellus-config.cmake ${made}/tellus-config-version.cmake
        DESTINATION ${package})
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

if(NOT TELLUS_SERVER)
  return()
endif()

set(data ${CMAKE_INSTALL_DATADIR}/tellus)
install(TARGETS tellus)
install(DIRECTORY games DESTINATION ${data})
if(TELLUS_WEB)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/web DESTINATION ${data} OPTIONAL)
endif()

file(RELATIVE_PATH web ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/tellus/web)
set_property(SOURCE src/host/folder.c APPEND PROPERTY COMPILE_DEFINITIONS TL_INSTALLED_WEB="${web}")

if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(
    OUTPUT ${made}/tellus.1
    COMMAND sh ${templates}/manual.sh $<TARGET_FILE:tellus> ${made}/tellus.1
    DEPENDS tellus ${templates}/manual.sh ${templates}/manual.awk
    COMMENT "Writing the man page"
    VERBATIM)
  add_custom_target(tellus_manual ALL DEPENDS ${made}/tellus.1)
  install(FILES ${made}/tellus.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

# These are filled in while installing, since --prefix may change the prefix then.
string(CONFIGURE [[
  get_filename_component(bindir "@CMAKE_INSTALL_BINDIR@" ABSOLUTE BASE_DIR "${CMAKE_INSTALL_PREFIX}")
  get_filename_component(data "@data@" ABSOLUTE BASE_DIR "${CMAKE_INSTALL_PREFIX}")
  configure_file("@templates@/tellus.service.in" "@made@/tellus.service" @ONLY)
  configure_file("@templates@/tellus.conf.in" "@made@/tellus.conf" @ONLY)
]] fill_in @ONLY)
install(CODE "${fill_in}")
install(FILES ${made}/tellus.service DESTINATION lib/systemd/system)
install(FILES ${made}/tellus.conf DESTINATION ${data})

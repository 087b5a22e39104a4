# The page's assets go into web/ beside the program, which is where the server looks for them.
file(GLOB_RECURSE web_inputs CONFIGURE_DEPENDS web/* include/*.h)
foreach(layer base wire world link client predict script shared)
  file(GLOB layer_files CONFIGURE_DEPENDS src/${layer}/*.c src/${layer}/*.h)
  list(APPEND web_inputs ${layer_files})
endforeach()

add_custom_command(
  OUTPUT web.built
  COMMAND ${CMAKE_COMMAND} -DOUT=${PROJECT_BINARY_DIR}/web -DSOURCE=${PROJECT_SOURCE_DIR}
          -P ${PROJECT_SOURCE_DIR}/cmake/build_web.cmake
  DEPENDS ${web_inputs} package.json package-lock.json cmake/build_web.cmake
  COMMENT "Building the page"
  VERBATIM)
add_custom_target(page ALL DEPENDS web.built)

# After the program, so that word of missing tools comes last.
add_dependencies(page tellus)

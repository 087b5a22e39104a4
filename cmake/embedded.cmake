# Builds some files of a game's folder into the program. They are named one by one, so that nothing left
# in that folder by a run or an editor goes along.
function(tellus_embed path)
  cmake_path(GET path FILENAME game)
  set(folder ${PROJECT_SOURCE_DIR}/${path})
  list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE files)
  add_custom_command(
    OUTPUT ${game}.c
    COMMAND ${CMAKE_COMMAND} -DOUT=${PROJECT_BINARY_DIR}/${game}.c -DGAME=${game}
            -DFOLDER=${folder} "-DNAMES=${ARGN}" -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${files} cmake/embed.cmake cmake/embedded.cmake
    COMMENT "Embedding ${path}"
    VERBATIM)
  target_sources(tellus_cli PRIVATE ${PROJECT_BINARY_DIR}/${game}.c)
endfunction()

# For `tellus new`, `tellus rate` and `tellus bench scenes`.
tellus_embed(games/starter main.lua bot.lua public/index.html public/main.js tests/coins.lua
             types/tellus.lua .luarc.json)
tellus_embed(games/foundry catalogue.lua)
tellus_embed(bench/match main.lua)

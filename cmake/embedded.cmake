# Builds some files of games/GAME into the program. They are named one by one, so that nothing left
# in that folder by a run or an editor goes along.
function(tellus_embed game)
  set(folder ${PROJECT_SOURCE_DIR}/games/${game})
  list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE files)
  add_custom_command(
    OUTPUT ${game}.c
    COMMAND ${CMAKE_COMMAND} -DOUT=${PROJECT_BINARY_DIR}/${game}.c -DGAME=${game}
            -DFOLDER=${folder} "-DNAMES=${ARGN}" -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${files} cmake/embed.cmake cmake/embedded.cmake
    COMMENT "Embedding games/${game}"
    VERBATIM)
  target_sources(tellus_cli PRIVATE ${PROJECT_BINARY_DIR}/${game}.c)
endfunction()

# For `tellus new` and `tellus rate`.
tellus_embed(starter main.lua bot.lua public/index.html public/main.js tests/coins.lua
             types/tellus.lua .luarc.json)
tellus_embed(foundry catalogue.lua)

# Builds games/starter into the program, for `tellus new`. The files are named one by one, so that
# nothing left in that folder by a run or an editor goes along.
set(starter_folder ${PROJECT_SOURCE_DIR}/games/starter)
set(starter_names main.lua bot.lua public/index.html public/main.js tests/coins.lua
                  types/tellus.lua .luarc.json)
list(TRANSFORM starter_names PREPEND ${starter_folder}/ OUTPUT_VARIABLE starter_files)

add_custom_command(
  OUTPUT starter.c
  COMMAND ${CMAKE_COMMAND} -DOUT=${PROJECT_BINARY_DIR}/starter.c -DFOLDER=${starter_folder}
          "-DNAMES=${starter_names}" -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${starter_files} cmake/embed.cmake cmake/starter.cmake
  COMMENT "Embedding games/starter"
  VERBATIM)
target_sources(tellus_cli PRIVATE ${PROJECT_BINARY_DIR}/starter.c)

# Writes the C source OUT, which defines what src/cli/embedded.h declares for GAME from the files
# NAMES in FOLDER.
set(arrays "")
set(rows "")
set(count 0)
foreach(name IN LISTS NAMES)
  file(READ "${FOLDER}/${name}" digits HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
  # The last zero is for an empty file, since C has no empty array.
  string(APPEND arrays "static const uint8_t file${count}[] = {${bytes}0};\n")
  string(APPEND rows "    {\"${name}\", {file${count}, sizeof file${count} - 1}},\n")
  math(EXPR count "${count} + 1")
endforeach()
file(WRITE "${OUT}" "#include \"cli/embedded.h\"\n\n${arrays}\n"
                    "const tl_embedded_file tl_${GAME}_files[] = {\n${rows}};\n"
                    "const size_t tl_${GAME}_file_count = ${count};\n")

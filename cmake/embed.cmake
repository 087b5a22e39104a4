# Writes the C source OUT, which defines what src/cli/starter.h declares from the files NAMES in
# FOLDER.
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
file(WRITE "${OUT}" "#include \"cli/starter.h\"\n\n${arrays}\n"
                    "const tl_starter_file tl_starter_files[] = {\n${rows}};\n"
                    "const size_t tl_starter_file_count = ${count};\n")

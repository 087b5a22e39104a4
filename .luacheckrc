std = "lua54"
max_line_length = 100
read_globals = { "tellus" }
exclude_files = { "build/", "build-*/", "**/node_modules/" }

std = "lua54"
max_line_length = 100
read_globals = { "tellus" }
exclude_files = { "build/", "build-*/", "**/node_modules/" }

-- Annotations define the API, with functions that have no bodies.
files["games/starter/types"] = { globals = { "tellus" }, unused = false }

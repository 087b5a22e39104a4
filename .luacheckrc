std = "lua54"
max_line_length = 100
read_globals = {
  tellus = { other_fields = true, fields = { data = { other_fields = true, read_only = false } } },
}
exclude_files = { "build/", "build-*/", "**/node_modules/" }

-- Annotations define the API, with functions that have no bodies.
files["games/starter/types"] = { globals = { "tellus" }, unused = false }

// Lua includes this, which wasi-libc lacks. lua_port.h stands in for it.

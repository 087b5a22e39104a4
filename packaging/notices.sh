#!/bin/sh
# Prints the licences of the work of others that is compiled into a package, which they ask to have
# go with it. Each is taken from the copy that the build used.
#
#   sh packaging/notices.sh deb|npm
set -eu
cd "$(dirname "$0")/.."

# notice NAME WHERE FILE
notice() {
    printf '\n==== %s, in %s\n\n' "$1" "$2"
    cat "$3"
}

echo "Tellus has its own licence, in LICENSE. This package also holds the following."
notice xxHash "all that is compiled from C" /usr/share/doc/libxxhash-dev/copyright
notice wasi-libc "the WebAssembly" /usr/share/doc/wasi-libc/copyright
notice Lua tellus-lua.wasm /usr/share/doc/liblua5.4-dev/copyright
if [ "$1" = deb ]; then
    notice PixiJS pixi.js node_modules/pixi.js/LICENSE
fi

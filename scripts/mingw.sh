#!/bin/sh
# Builds the native client library for Windows in build-mingw, with warnings as errors.
#
# Debian has no libsodium for MinGW. Its headers serve for any system, and an import library is made
# from the names that this machine's libsodium exports, so the DLL asks for libsodium.dll.
set -eu
cd "$(dirname "$0")/.."
tools=x86_64-w64-mingw32
borrowed=$PWD/build-mingw/borrowed
headers=$(pkg-config --variable=includedir libsodium)

mkdir -p "$borrowed"
ln -sf "$headers/sodium.h" "$headers/sodium" \
    "$(pkg-config --variable=includedir libxxhash)/xxhash.h" "$borrowed"
{
    echo EXPORTS
    nm -D --defined-only --just-symbols "$(pkg-config --variable=libdir libsodium)/libsodium.so"
} >"$borrowed/sodium.def"
$tools-dlltool -d "$borrowed/sodium.def" -D libsodium.dll -l "$borrowed/libsodium.dll.a"

cmake -S . -B build-mingw -G Ninja --log-level=WARNING -DTELLUS_SERVER=OFF -DTELLUS_WERROR=ON \
    -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_COMPILER=$tools-gcc \
    -DSODIUM_INCLUDE_DIR="$borrowed" -DXXHASH_INCLUDE_DIR="$borrowed" \
    -DCMAKE_DISABLE_FIND_PACKAGE_Lua=ON -DSODIUM_LIBRARY="$borrowed/libsodium.dll.a"
cmake --build build-mingw

#!/bin/sh
# Sees that the tools for some jobs are present. On Debian 12 it installs what is missing; elsewhere
# it names it. Packages from npm go into the checkout, on any system, and so does Lua's source.
#
#   sh scripts/setup.sh [--list] build|page|test|cluster|package|test-package|fuzz|lint|mingw|csharp|bench...
#
# With --list it only prints what is missing.
set -eu
cd "$(dirname "$0")/.."

has() {
    command -v "$1" >/dev/null 2>&1
}

has_library() {
    has pkg-config && pkg-config --exists "$1"
}

# libwebsockets has its libuv support either built in or as a plug-in.
has_uv_plugin() {
    has_library libwebsockets || return 1
    config=$(pkg-config --variable=includedir libwebsockets)/lws_config.h
    [ -e "$(pkg-config --variable=libdir libwebsockets)/libwebsockets-evlib_uv.so" ] ||
        ! grep -qs '^#define LWS_WITH_EVLIB_PLUGINS' "$config"
}

# Asks clang where one of its tools or libraries for WebAssembly is.
has_wasm() {
    has clang && [ -e "$(clang --target=wasm32-wasi "$1")" ]
}

has_wasi_libc() {
    has clang && echo '#include <string.h>' | clang --target=wasm32-wasi -E - >/dev/null 2>&1
}

has_libfuzzer() {
    has clang && [ -n "$(find "$(clang -print-resource-dir)/lib/" -name 'libclang_rt.fuzzer*' 2>&-)" ]
}

has_nginx() {
    has nginx || [ -x /usr/sbin/nginx ]
}

has_font() {
    has fc-list && fc-list | grep -q DejaVu
}

packages=
lua_folder=${TELLUS_LUA_SOURCE:-fetched/lua}
wants_lua=false
programs=
npm_folders=
npm_scope=--omit=dev

# need DEBIAN-PACKAGE TEST... The test is for the tool itself, wherever it came from.
need() {
    package=$1
    shift
    "$@" || case "$packages " in
    *" $package "*) ;;
    *) packages="$packages $package" ;;
    esac
}

# need_npm_packages FOLDER [PACKAGE]. Naming a package asks for the development ones too, and
# those that are there already are kept.
need_npm_packages() {
    need nodejs has node
    need npm has npm
    if [ $# = 2 ] || [ -d "$1/node_modules/typescript" ]; then
        npm_scope=--include=dev
    fi
    installed=$1/node_modules/.package-lock.json
    if [ ! -e "$installed" ] || [ ! -d "$1/node_modules/${2-}" ] ||
        [ -n "$(find "$1/package-lock.json" -newer "$installed")" ]; then
        case "$npm_folders " in
        *" $1 "*) ;;
        *) npm_folders="$npm_folders $1" ;;
        esac
    fi
}

need_lua_source() {
    if [ ! -e "$lua_folder/lapi.c" ] ||
        ! grep -qs 'LUA_VERSION_NUM[[:space:]]*504' "$lua_folder/lua.h"; then
        wants_lua=true
        if is_debian_12; then
            need dpkg-dev has dpkg-source
        fi
    fi
}

# need_program DEBIAN-PACKAGE PATH, for one whose package would start a service if it were installed.
need_program() {
    if ! has "${2##*/}" && [ ! -x "$2" ] && [ ! -x "fetched/bin/${2##*/}" ]; then
        if ! is_debian_12; then
            need "$1" false
            return
        fi
        case "$programs " in
        *" $1:$2 "*) ;;
        *) programs="$programs $1:$2" ;;
        esac
    fi
}

needs_of() {
    case $1 in
    build)
        need build-essential has cc
        need cmake has cmake
        need ninja-build has ninja
        need pkg-config has pkg-config
        need libuv1-dev has_library libuv
        need libwebsockets-dev has_library libwebsockets
        need libwebsockets-evlib-uv has_uv_plugin
        need liblua5.4-dev has_library lua5.4
        need libsodium-dev has_library libsodium
        need libsqlite3-dev has_library sqlite3
        need libxxhash-dev has_library libxxhash
        need libzstd-dev has_library libzstd
        need libjansson-dev has_library jansson
        need libcurl4-openssl-dev has_library libcurl
        need zlib1g-dev has_library zlib
        need libexpat1-dev has_library expat
        need libnats-dev has_library libnats
        ;;
    page)
        need clang has clang
        need lld has_wasm -print-prog-name=wasm-ld
        need wasi-libc has_wasi_libc
        need libclang-rt-14-dev-wasm32 has_wasm -print-libgcc-file-name
        need ninja-build has ninja
        need_npm_packages .
        need_lua_source
        ;;
    test)
        need build-essential has c++
        need libcmocka-dev has_library cmocka
        need chromium has chromium
        need nginx-light has_nginx
        need openssl has openssl
        need libsdl2-dev has_library sdl2
        need xvfb has Xvfb
        need xdotool has xdotool
        need bsdutils has script
        need_program prometheus /usr/bin/promtool
        need_program nats-server /usr/sbin/nats-server
        need fontconfig has fc-list
        need fonts-dejavu-core has_font
        need_npm_packages . playwright-core
        need_npm_packages . ws
        ;;
    cluster)
        need nodejs has node
        need_program nats-server /usr/sbin/nats-server
        ;;
    package)
        need dpkg-dev has dpkg-shlibdeps
        need_npm_packages . typescript
        ;;
    test-package)
        need build-essential has c++
        need chromium has chromium
        need git has git
        need groff-base has groff
        need systemd has systemd-analyze
        need_npm_packages . playwright-core
        ;;
    fuzz)
        need clang has clang
        need libclang-rt-dev has_libfuzzer
        need libcmocka-dev has_library cmocka
        ;;
    lint)
        need clang-format has clang-format
        need clang-tidy has clang-tidy
        need lua-check has luacheck
        need_npm_packages . typescript
        ;;
    mingw)
        need gcc-mingw-w64-x86-64-win32 has x86_64-w64-mingw32-gcc
        ;;
    csharp)
        need mono-mcs has mcs
        need mono-runtime has mono
        ;;
    bench)
        need_npm_packages bench
        if [ "$(uname)" = Linux ]; then
            need util-linux has taskset
        fi
        ;;
    *)
        echo "setup: there is no job '$1'; the jobs are build, page, test, cluster, package," \
            "test-package, fuzz, lint, mingw, csharp and bench" >&2
        exit 2
        ;;
    esac
}

is_debian_12() {
    grep -qs '^ID=debian$' /etc/os-release && grep -qs '^VERSION_ID="12"$' /etc/os-release
}

install_packages() {
    if ! is_debian_12; then
        echo "Install these, or your system's equivalents (the names are Debian's):$packages" >&2
        exit 1
    fi
    sudo=
    if [ "$(id -u)" != 0 ]; then
        sudo=sudo
        if ! has sudo; then
            echo "There is no sudo here. As root, run: apt-get install$packages" >&2
            exit 1
        fi
    fi
    echo "Installing with ${sudo:+sudo }apt-get:$packages"
    $sudo apt-get update -qq
    # shellcheck disable=SC2086 # a list of words
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $packages
}

# apt_fetch FOLDER source|download PACKAGE. Has apt take a package from where this machine takes
# binary ones, with lists of its own, so that it needs no root and changes nothing outside the folder.
apt_fetch() (
    type=deb
    if [ "$2" = source ]; then
        type=deb-src
    fi
    mkdir -p "$1/sources" "$1/lists/partial"
    eval "$(apt-config shell list Dir::Etc::SourceList/f parts Dir::Etc::SourceParts/d)"
    # shellcheck disable=SC2154 # set just above
    for file in "$list" "$parts"*.list "$parts"*.sources; do
        if [ -e "$file" ]; then
            sed -e '/^deb-src/d' -e "s/^deb\\([[:space:]]\\)/$type\\1/" \
                -e "s/^Types:.*/Types: $type/" "$file" >"$1/sources/${file##*/}"
        fi
    done
    cd "$1" || exit
    verb=$2
    package=$3
    set -- -qq -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$PWD/sources" \
        -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" -o APT::Sandbox::User="$(id -un)"
    apt-get "$@" update || true # a repository of someone else's may have no sources
    apt-get "$@" "$verb" "$package" >/dev/null
)

ask_for_lua() {
    echo "The page needs the source of Lua 5.4, best of the release that the server links:" \
        "put the files of its src folder (see lua.org) in $lua_folder, or name their folder" \
        "in TELLUS_LUA_SOURCE." >&2
    exit 1
}

# The page's VM is built from the same source as the server's liblua5.4, patches and all.
fetch_lua() {
    if [ -n "${TELLUS_LUA_SOURCE-}" ] || ! is_debian_12; then
        ask_for_lua
    fi
    echo "Fetching with apt-get: the source of lua5.4, into $lua_folder"
    apt_fetch "$scratch/lua" source lua5.4 || ask_for_lua
    mkdir -p "$lua_folder"
    : >"$lua_folder/lua5.4-deb-multiarch.h" # Debian's own build makes it, for paths of modules
    cp "$scratch"/lua/lua5.4-*/src/*.[ch] "$lua_folder"
}

# fetch_program DEBIAN-PACKAGE PATH. Takes one file out of the package, and installs nothing.
fetch_program() {
    echo "Fetching with apt-get: ${2##*/}, into fetched/bin"
    apt_fetch "$scratch/$1" download "$1"
    dpkg-deb --extract "$scratch/$1/$1"_*.deb "$scratch/$1/files"
    mkdir -p fetched/bin
    mv "$scratch/$1/files$2" fetched/bin/
}

list_only=false
if [ "${1-}" = --list ]; then
    list_only=true
    shift
fi
if [ $# = 0 ]; then
    echo "usage: sh scripts/setup.sh [--list]" \
        "build|page|test|cluster|package|test-package|fuzz|lint|mingw|csharp|bench..." >&2
    exit 2
fi
for job in "$@"; do
    needs_of "$job"
done

if $list_only; then
    for folder in $npm_folders; do
        packages="$packages $folder/node_modules"
    done
    if $wants_lua; then
        packages="$packages $lua_folder"
    fi
    for program in $programs; do
        packages="$packages fetched/bin/${program##*/}"
    done
    echo "${packages# }"
    exit 0
fi
if [ -n "$packages" ]; then
    install_packages
fi
for folder in $npm_folders; do
    echo "Installing with npm: the packages of $folder/package-lock.json"
    (cd "$folder" && npm ci $npm_scope --no-audit --no-fund)
done
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
if $wants_lua; then
    fetch_lua
fi
for program in $programs; do
    fetch_program "${program%:*}" "${program#*:}"
done

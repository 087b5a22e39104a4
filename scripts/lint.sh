#!/bin/sh
# Runs every linter, even after one has failed. With --fix it formats instead.
#
#   sh scripts/lint.sh BUILD-FOLDER | --fix
set -u
cd "$(dirname "$0")/.." || exit

each_c_file() {
    find include src tests web examples -name '*.[ch]' -print0 | xargs -0 "$@"
}

if [ "$1" = --fix ]; then
    each_c_file clang-format -i && npm run --silent format
    exit
fi

# clang-tidy counts the warnings that it hides in system headers unless carets are off.
tidy() {
    find src tests examples -name '*.c' -print0 |
        xargs -0 -n 4 -P "$(getconf _NPROCESSORS_ONLN)" \
            clang-tidy --quiet --extra-arg=-fno-caret-diagnostics -p "$1"
}

failed=
lint() {
    name=$1
    shift
    echo "-- $name"
    "$@" || failed="$failed $name"
}

lint clang-format each_c_file clang-format --dry-run --Werror
lint clang-tidy tidy "$1"
lint luacheck luacheck --quiet .
lint Biome npm run --silent lint
lint tsc npm run --silent check

if [ -n "$failed" ]; then
    echo "Failed:$failed" >&2
    exit 1
fi

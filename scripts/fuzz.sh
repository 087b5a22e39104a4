#!/bin/sh
# Runs the fuzz targets of a build, one at a time, each from seeds that it makes itself.
#
#   [FUZZ_SECONDS=N] sh scripts/fuzz.sh BUILD-FOLDER [TARGET...]
#
# By default a run is short and the same every time. With FUZZ_SECONDS it is random, lasts that long
# for each target, and goes on from the corpus of the last.
set -u
build=$1
shift
if [ $# = 0 ]; then
    # shellcheck disable=SC2046 # a list of words
    set -- $(basename -s .c "$(dirname "$0")"/../tests/fuzz/fuzz_*.c | sed 's/^fuzz_//')
fi

# A few seconds' worth.
runs_of() {
    case $1 in
    factory | parcel | predict) echo 600 ;;
    server) echo 1500 ;;
    store) echo 4000 ;;
    client | animation | blueprint | netcode_server) echo 10000 ;;
    *) echo 20000 ;;
    esac
}

# Weighing inputs by their entropy would take half of the time.
flags="-max_len=20000 -timeout=60 -entropic=0"

failed=
for target in "$@"; do
    program=$build/fuzz_$target
    log=$build/fuzz_$target.log
    if [ -n "${FUZZ_SECONDS-}" ]; then
        corpus=$build/corpus/$target
        length="-max_total_time=$FUZZ_SECONDS"
    else
        # Comparisons include those of addresses, which differ from run to run.
        corpus=$build/brief/$target
        length="-runs=$(runs_of "$target") -seed=1 -use_cmp=0 -reload=0"
        rm -rf "$corpus"
    fi
    mkdir -p "$corpus"
    # shellcheck disable=SC2086 # a list of words
    if "$program" --seeds="$corpus" >"$log" 2>&1 &&
        "$program" $flags $length -artifact_prefix="$program-" "$corpus" >"$log" 2>&1; then
        echo "$target: $(sed -n 's/.*DONE *cov: \([0-9]*\).*/\1 edges/p' "$log"), $(tail -n 1 "$log")"
    else
        grep -v '^#[0-9]*	' "$log" >&2
        failed="$failed $target"
    fi
done

if [ -n "$failed" ]; then
    echo "Failed:$failed" >&2
    exit 1
fi

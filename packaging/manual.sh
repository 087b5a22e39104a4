#!/bin/sh
# Writes the man page from what the program says to --help, so that the two cannot differ.
#
#   sh packaging/manual.sh PROGRAM OUT
set -eu
program=$1
out=$2

to_roff() {
    awk -f "$(dirname "$0")/manual.awk" <<END
$1
END
}

version=$("$program" --version)
overview=$("$program" --help)
commands=$(printf '%s\n' "$overview" | sed -n 's/^  \([a-z][a-z-]*\)  .*/\1/p')
{
    cat <<END
.TH TELLUS 1 "" "$version" "User Commands"
.ad l
.nh
.SH NAME
tellus \- an authoritative server for shared game worlds
.SH SYNOPSIS
END
    to_roff "$overview"
    echo ".SH COMMANDS"
    for command in $commands; do
        help=$("$program" "$command" --help)
        echo ".SS $command"
        to_roff "$help"
    done
    cat <<'END'
.SH EXIT STATUS
0 for success, 1 for failure, and 2 for wrong usage.
.SH FILES
Paths with no leading slash start from where Tellus is installed, such as
.IR /usr .
.TP
.I share/tellus/games
The example games.
.TP
.I share/tellus/web
The web client, which
.B tellus serve
serves.
.TP
.I share/doc/tellus
The manual, which begins at
.IR README.md .
.TP
.I /etc/tellus/tellus.conf
The settings of the systemd unit
.BR tellus.service .
END
} >"$out.new"
mv "$out.new" "$out"

# Turns one page of --help into roff: its usage, paragraphs, rows of two columns, and examples.

function escaped(text,    result, i, letter) {
    result = "\\&" # so that a line may begin with a dot
    for (i = 1; i <= length(text); i++) {
        letter = substr(text, i, 1)
        result = result (letter in escapes ? escapes[letter] : letter)
    }
    return result
}

function enter(wanted, macro) {
    if (part == "example" && wanted != part) {
        print ".EE\n.RE"
    }
    if (part != wanted && macro != "") {
        print macro
    }
    part = wanted
}

BEGIN {
    escapes["\\"] = "\\e"
    escapes["-"] = "\\-"
    escapes["'"] = "\\(aq"
    escapes["`"] = "\\(ga"
}

/^$/ {
    enter("", "")
    next
}

sub(/^Usage: /, "") {
    print "\\fB" escaped($0) "\\fR"
    next
}

/^Examples?:$/ {
    enter("example", ".PP\n" $0 "\n.RS\n.EX")
    next
}

part == "example" {
    print escaped(substr($0, 3))
    next
}

sub(/^  /, "") && match($0, /[^ ]  +/) {
    enter("table", "")
    print ".TP\n\\fB" escaped(substr($0, 1, RSTART)) "\\fR"
    print escaped(substr($0, RSTART + RLENGTH))
    next
}

{
    enter("paragraph", ".PP")
    print escaped($0)
}

END {
    enter("", "")
}

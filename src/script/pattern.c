// A pattern has no alternatives and repeats only single bytes, so it is a plain row of items.
// Matching walks along the row, noting where each item began and ended. At a mismatch it walks
// back to the last item that could take one byte more or fewer.
#include "script/pattern.h"

#include "script/sandbox.h"

#include <string.h>

enum {
    MAX_CAPTURES = 32,
    CHARGE_EVERY = 1024, // steps
};

typedef enum item_tag {
    BYTE,     // text[0]
    ANY,      // .
    CLASS,    // %a: text[0] is the letter
    SET,      // [...]: text is what lies between the brackets
    FRONTIER, // %f[...]: likewise
    BALANCED, // %b(): text is the two bytes
    REPEATED, // %1: text[0] is the digit
    MARK,     // either end of a capture
    END,      // $
} item_tag;

typedef struct item {
    item_tag tag;
    uint8_t repeat; // one of *+-? or zero
    tl_bytes text;
    tl_span taken;
} item;

typedef struct capture {
    const item *open;
    const item *close; // NULL until it is read, and the same as `open` for a position
} capture;

struct tl_pattern {
    capture captures[MAX_CAPTURES];
    int capture_count;
    size_t count;
    item items[];
};

// ---- Compiling

typedef struct reader {
    lua_State *lua;
    tl_pattern *pattern;
    const uint8_t *at;
    const uint8_t *end;
} reader;

_Noreturn static void malformed(const reader *self, const char *reason) {
    tl_script_raise(self->lua, "malformed pattern: %s", reason);
}

static bool accept(reader *self, uint8_t byte) {
    bool found = self->at < self->end && *self->at == byte;
    self->at += found;
    return found;
}

static tl_bytes take(reader *self, size_t size, const char *if_missing) {
    if ((size_t)(self->end - self->at) < size) {
        malformed(self, if_missing);
    }
    self->at += size;
    return (tl_bytes){self->at - size, size};
}

// A bracket that comes first is a member.
static tl_bytes read_set(reader *self) {
    const uint8_t *start = self->at;
    accept(self, '^');
    do {
        accept(self, '%');
        take(self, 1, "a [ has no ]");
    } while (!accept(self, ']'));
    return (tl_bytes){start, (size_t)(self->at - 1 - start)};
}

static item read_escape(reader *self) {
    if (accept(self, 'b')) {
        return (item){.tag = BALANCED, .text = take(self, 2, "%b needs two characters")};
    }
    if (accept(self, 'f')) {
        if (!accept(self, '[')) {
            malformed(self, "%f needs a set in brackets");
        }
        return (item){.tag = FRONTIER, .text = read_set(self)};
    }
    tl_bytes text = take(self, 1, "it ends with %");
    int number = text.data[0] - '0';
    if (number < 0 || number > 9) {
        return (item){.tag = CLASS, .text = text};
    }
    if (number == 0 || number > self->pattern->capture_count ||
        self->pattern->captures[number - 1].close == NULL) {
        malformed(self, "it refers to a capture that has not been made");
    }
    return (item){.tag = REPEATED, .text = text};
}

static capture *find_open_capture(tl_pattern *pattern) {
    for (int i = pattern->capture_count - 1; i >= 0; i--) {
        if (pattern->captures[i].close == NULL) {
            return &pattern->captures[i];
        }
    }
    return NULL;
}

static bool read_mark(reader *self, const item *mark) {
    tl_pattern *pattern = self->pattern;
    if (accept(self, '(')) {
        if (pattern->capture_count == MAX_CAPTURES) {
            malformed(self, "it has more than 32 captures");
        }
        const item *close = accept(self, ')') ? mark : NULL;
        pattern->captures[pattern->capture_count++] = (capture){mark, close};
        return true;
    }
    if (accept(self, ')')) {
        capture *open = find_open_capture(pattern);
        if (open == NULL) {
            malformed(self, "a ) has no (");
        }
        open->close = mark;
        return true;
    }
    return false;
}

static void read_item(reader *self, item *into) {
    if (read_mark(self, into)) {
        *into = (item){.tag = MARK};
    } else if (self->at + 1 == self->end && accept(self, '$')) {
        *into = (item){.tag = END};
    } else if (accept(self, '%')) {
        *into = read_escape(self);
    } else if (accept(self, '[')) {
        *into = (item){.tag = SET, .text = read_set(self)};
    } else {
        *into = (item){.tag = *self->at == '.' ? ANY : BYTE, .text = {self->at, 1}};
        self->at++;
    }
    if (into->tag <= SET &&
        (accept(self, '*') || accept(self, '+') || accept(self, '-') || accept(self, '?'))) {
        into->repeat = self->at[-1];
    }
}

tl_pattern *tl_pattern_push(lua_State *lua, tl_bytes text) {
    tl_script_charge(lua, 8 + 2 * (uint64_t)text.size);
    tl_pattern *pattern = tl_script_scratch(lua, 1, sizeof *pattern + text.size * sizeof(item));
    reader self = {lua, pattern, text.data, text.data + text.size};
    while (self.at < self.end) {
        read_item(&self, &pattern->items[pattern->count++]);
    }
    if (find_open_capture(pattern) != NULL) {
        malformed(&self, "a ( has no )");
    }
    return pattern;
}

// ---- Matching

typedef struct matcher {
    lua_State *lua;
    const tl_pattern *pattern;
    tl_bytes subject;
    uint64_t unpaid;
} matcher;

static void spend(matcher *self, uint64_t steps) {
    self->unpaid += steps;
    if (self->unpaid >= CHARGE_EVERY) {
        tl_script_charge(self->lua, self->unpaid);
        self->unpaid = 0;
    }
}

static bool is_between(int byte, int low, int high) {
    return byte >= low && byte <= high;
}

// These are ASCII's classes, whatever the locale. Anything but a class's letter stands for itself.
static bool is_in_class(uint8_t byte, uint8_t name) {
    bool letter = is_between(byte | 0x20, 'a', 'z');
    bool digit = is_between(byte, '0', '9');
    bool wanted = !is_between(name, 'A', 'Z');
    switch (wanted ? name : name | 0x20) {
    case 'a':
        return wanted == letter;
    case 'c':
        return wanted == (byte < ' ' || byte == 0x7F);
    case 'd':
        return wanted == digit;
    case 'g':
        return wanted == is_between(byte, '!', '~');
    case 'l':
        return wanted == is_between(byte, 'a', 'z');
    case 'p':
        return wanted == (is_between(byte, '!', '~') && !letter && !digit);
    case 's':
        return wanted == (byte == ' ' || is_between(byte, '\t', '\r'));
    case 'u':
        return wanted == is_between(byte, 'A', 'Z');
    case 'w':
        return wanted == (letter || digit);
    case 'x':
        return wanted == (digit || is_between(byte | 0x20, 'a', 'f'));
    default:
        return byte == name;
    }
}

static bool is_in_set(uint8_t byte, tl_bytes set) {
    bool negated = set.data[0] == '^';
    bool found = false;
    for (size_t at = negated; at < set.size && !found;) {
        const uint8_t *member = set.data + at;
        if (member[0] == '%') {
            found = is_in_class(byte, member[1]);
            at += 2;
        } else if (at + 2 < set.size && member[1] == '-') {
            found = is_between(byte, member[0], member[2]);
            at += 3;
        } else {
            found = byte == member[0];
            at += 1;
        }
    }
    return found != negated;
}

static bool take_byte(matcher *self, item *single) {
    spend(self, 1 + single->text.size / 4);
    if (single->taken.end == self->subject.size) {
        return false;
    }
    uint8_t byte = self->subject.data[single->taken.end];
    bool fits = single->tag == ANY || (single->tag == BYTE && byte == single->text.data[0]) ||
                (single->tag == CLASS && is_in_class(byte, single->text.data[0])) ||
                (single->tag == SET && is_in_set(byte, single->text));
    single->taken.end += fits;
    return fits;
}

static bool take_bytes(matcher *self, item *single) {
    if (single->repeat == '-') {
        return true;
    }
    bool taken = take_byte(self, single);
    for (bool more = taken && (single->repeat == '*' || single->repeat == '+'); more;) {
        more = take_byte(self, single);
    }
    return taken || single->repeat == '*' || single->repeat == '?';
}

static bool take_balanced(matcher *self, item *pair) {
    size_t depth = 0;
    for (size_t at = pair->taken.start; at < self->subject.size; at++) {
        spend(self, 1);
        uint8_t byte = self->subject.data[at];
        if (depth > 0 && byte == pair->text.data[1]) {
            depth--;
        } else if (byte == pair->text.data[0]) {
            depth++;
        }
        if (depth == 0) {
            pair->taken.end = at + 1;
            return at > pair->taken.start;
        }
    }
    return false;
}

static bool take_repeated(matcher *self, item *reference) {
    capture earlier = self->pattern->captures[reference->text.data[0] - '1'];
    const uint8_t *subject = self->subject.data;
    size_t size = earlier.close->taken.start - earlier.open->taken.start;
    if (earlier.open == earlier.close || size > self->subject.size - reference->taken.start) {
        return false;
    }
    spend(self, size / TL_BYTES_PER_STEP);
    reference->taken.end += size;
    return memcmp(subject + earlier.open->taken.start, subject + reference->taken.start, size) == 0;
}

static bool is_frontier(matcher *self, tl_bytes set, size_t at) {
    spend(self, set.size / 2);
    uint8_t before = at > 0 ? self->subject.data[at - 1] : 0;
    uint8_t after = at < self->subject.size ? self->subject.data[at] : 0;
    return !is_in_set(before, set) && is_in_set(after, set);
}

static bool try_first(matcher *self, item *next, size_t at) {
    spend(self, 1);
    next->taken = (tl_span){at, at};
    switch (next->tag) {
    case MARK:
        return true;
    case END:
        return at == self->subject.size;
    case FRONTIER:
        return is_frontier(self, next->text, at);
    case BALANCED:
        return take_balanced(self, next);
    case REPEATED:
        return take_repeated(self, next);
    default:
        return take_bytes(self, next);
    }
}

static bool try_again(matcher *self, item *last) {
    if (last->repeat == '-') {
        return take_byte(self, last);
    }
    size_t least = last->repeat == '+' ? 1 : 0;
    bool can_give = last->repeat != 0 && last->taken.end - last->taken.start > least;
    last->taken.end -= can_give;
    return can_give;
}

bool tl_pattern_match(lua_State *lua, tl_pattern *pattern, tl_bytes subject, size_t start,
                      tl_span *match) {
    matcher self = {lua, pattern, subject, 1};
    *match = (tl_span){start, start};
    bool alive = true;
    for (size_t i = 0; alive && i < pattern->count; i++) {
        alive = try_first(&self, &pattern->items[i], match->end);
        while (!alive && i > 0) {
            alive = try_again(&self, &pattern->items[--i]);
        }
        match->end = pattern->items[i].taken.end;
    }
    tl_script_charge(lua, self.unpaid);
    return alive;
}

int tl_pattern_capture_count(const tl_pattern *pattern) {
    return pattern->capture_count;
}

void tl_pattern_push_capture(lua_State *lua, const tl_pattern *pattern, tl_bytes subject,
                             int number) {
    capture wanted = pattern->captures[number];
    size_t start = wanted.open->taken.start;
    if (wanted.open == wanted.close) {
        lua_pushinteger(lua, (lua_Integer)start + 1);
    } else {
        lua_pushlstring(lua, (const char *)subject.data + start, wanted.close->taken.start - start);
    }
}

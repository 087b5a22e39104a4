// Compiling a script. Lua's `^` calls the C library's pow, even as it folds constants, and its `#`
// depends on a table's layout. No metatable can intercept either, so both are rewritten as calls:
//
//     -a.b ^ #c + 1    becomes    - __power(a.b , __length(c)) + 1
//
// Nothing moves, so lines keep their numbers. Lua checks the source first, so the scanner here may
// take it to be valid, and to nest no deeper than Lua allows.
#include "script/sandbox.h"

#include "base/numbers.h"

#include <string.h>

#define POWER "__power"
#define LENGTH "__length"

// A token is one of these, or a byte of punctuation.
enum {
    END_OF_FILE = 256,
    NAME,
    STRING,
    LITERAL,  // a number, nil, true, false or ...
    FUNCTION, // like OPEN, but also an operand
    OPEN,     // a word that `end` closes
    CLOSE,
    NOT,
    OTHER,
};

// It runs twice: to find where each power begins, and then to write.
typedef struct scanner {
    lua_State *lua;
    const char *name;
    const char *text; // ends with a zero
    size_t size;
    int token;
    size_t start; // of the token
    size_t end;
    size_t last_end; // of the token before
    bool *begins_power;
    luaL_Buffer *output;
    size_t written;
} scanner;

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool is_wordy(char byte) {
    return is_digit(byte) || byte == '_' || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

// The end of the [==[ long bracket ]==] at `at`, or `at` if there is none.
static size_t skip_long_bracket(const scanner *self, size_t at) {
    const char *text = self->text;
    size_t level = text[at] == '[' ? strspn(text + at + 1, "=") : 0;
    if (text[at] != '[' || text[at + 1 + level] != '[') {
        return at;
    }
    for (at += level + 2; at < self->size; at++) {
        if (text[at] == ']' && strspn(text + at + 1, "=") == level && text[at + 1 + level] == ']') {
            return at + level + 2;
        }
    }
    return self->size;
}

static size_t skip_comment(const scanner *self, size_t at) {
    size_t end = skip_long_bracket(self, at);
    if (end == at) {
        while (end < self->size && self->text[end] != '\n' && self->text[end] != '\r') {
            end++;
        }
    }
    return end;
}

static size_t skip_blanks(const scanner *self, size_t at) {
    at += strspn(self->text + at, " \t\n\v\f\r");
    while (self->text[at] == '-' && self->text[at + 1] == '-') {
        at = skip_comment(self, at + 2);
        at += strspn(self->text + at, " \t\n\v\f\r");
    }
    return at;
}

static size_t skip_quoted(const scanner *self, size_t at) {
    char quote = self->text[at++];
    while (at < self->size && self->text[at] != quote) {
        at += self->text[at] == '\\' ? 2 : 1;
    }
    return TL_MIN(at + 1, self->size);
}

static size_t skip_number(const char *text, size_t at) {
    char exponent = (text[at + 1] | 0x20) == 'x' ? 'p' : 'e';
    while (is_wordy(text[at]) || text[at] == '.') {
        bool is_signed =
            (text[at] | 0x20) == exponent && (text[at + 1] == '-' || text[at + 1] == '+');
        at += is_signed ? 2 : 1;
    }
    return at;
}

static bool token_is(const scanner *self, const char *word) {
    size_t size = self->end - self->start;
    return strncmp(self->text + self->start, word, size) == 0 && word[size] == '\0';
}

static int classify_word(const scanner *self) {
    static const struct {
        const char *word;
        int token;
    } keywords[] = {
        {"function", FUNCTION}, {"do", OPEN},      {"if", OPEN},       {"end", CLOSE},
        {"nil", LITERAL},       {"true", LITERAL}, {"false", LITERAL}, {"not", NOT},
        {"and", OTHER},         {"or", OTHER},     {"then", OTHER},    {"else", OTHER},
        {"elseif", OTHER},      {"while", OTHER},  {"for", OTHER},     {"in", OTHER},
        {"repeat", OTHER},      {"until", OTHER},  {"return", OTHER},  {"break", OTHER},
        {"local", OTHER},       {"goto", OTHER},
    };
    for (size_t i = 0; i < TL_COUNT_OF(keywords); i++) {
        if (token_is(self, keywords[i].word)) {
            return keywords[i].token;
        }
    }
    if (token_is(self, POWER) || token_is(self, LENGTH)) {
        tl_script_raise(self->lua, "%s: the names " POWER " and " LENGTH " are reserved",
                        self->name);
    }
    return NAME;
}

static void set_token(scanner *self, int token, size_t end) {
    self->token = token;
    self->end = end;
}

static void advance(scanner *self) {
    self->last_end = self->end;
    size_t at = skip_blanks(self, self->end);
    const char *next = self->text + at;
    self->start = at;
    if (at == self->size) {
        set_token(self, END_OF_FILE, at);
    } else if (is_digit(next[0]) || (next[0] == '.' && is_digit(next[1]))) {
        set_token(self, LITERAL, skip_number(self->text, at));
    } else if (is_wordy(next[0])) {
        for (self->end = at; is_wordy(self->text[self->end]);) {
            self->end++;
        }
        self->token = classify_word(self);
    } else if (next[0] == '"' || next[0] == '\'') {
        set_token(self, STRING, skip_quoted(self, at));
    } else if (next[0] == '[' && (next[1] == '[' || next[1] == '=')) {
        set_token(self, STRING, TL_MAX(skip_long_bracket(self, at), at + 1));
    } else if (strncmp(next, "...", 3) == 0) {
        set_token(self, LITERAL, at + 3);
    } else if (strncmp(next, "..", 2) == 0 || strncmp(next, "::", 2) == 0) {
        set_token(self, OTHER, at + 2);
    } else {
        set_token(self, (uint8_t)next[0], at + 1);
    }
}

// Writes the source up to `start`, and then `with` in place of what lies from there to `end`.
static void replace(scanner *self, size_t start, size_t end, const char *with) {
    if (self->output != NULL) {
        luaL_addlstring(self->output, self->text + self->written, start - self->written);
        luaL_addstring(self->output, with);
        self->written = end;
    }
}

static void scan_operand(scanner *self);

// Scans from the token after an opening one to just past the one that closes it.
static void scan_until(scanner *self, int closing) {
    advance(self);
    while (self->token != closing && self->token != END_OF_FILE) {
        int token = self->token;
        if (token == OPEN || token == '[') {
            scan_until(self, token == OPEN ? CLOSE : ']');
        } else if ((token >= NAME && token <= FUNCTION) || token == '(' || token == '{' ||
                   token == '#') {
            scan_operand(self);
            if (self->token == '(' && self->written == self->last_end) {
                replace(self, self->last_end, self->last_end, ";"); // or it would call our call
            }
        } else {
            advance(self);
        }
    }
    advance(self);
}

// Scans one token, and all that it encloses.
static void scan_group(scanner *self) {
    switch (self->token) {
    case '(':
        scan_until(self, ')');
        break;
    case '[':
        scan_until(self, ']');
        break;
    case '{':
        scan_until(self, '}');
        break;
    case FUNCTION:
        scan_until(self, CLOSE);
        break;
    default:
        advance(self);
    }
}

static bool is_suffix(int token) {
    return token == '.' || token == ':' || token == '(' || token == '[' || token == '{' ||
           token == STRING;
}

// setmetatable refuses __mode, but the collector would heed one that is added afterwards.
static void check_field(const scanner *self) {
    if (token_is(self, "__mode")) {
        tl_script_raise(self->lua, "%s: __mode is not available: it differs from run to run",
                        self->name);
    }
}

// A value with its fields and calls: all that binds more tightly than `^`.
static void scan_value(scanner *self) {
    bool takes_suffixes = self->token == NAME || self->token == '(';
    scan_group(self);
    while (takes_suffixes && is_suffix(self->token)) {
        if (self->token == '.' || self->token == ':') {
            advance(self);
            check_field(self);
        }
        scan_group(self);
    }
}

// Puts `opening` in place of the operator, and closes the call after its operand.
static void scan_argument(scanner *self, const char *opening) {
    replace(self, self->start, self->end, opening);
    advance(self);
    scan_operand(self);
    replace(self, self->last_end, self->last_end, ")");
}

// Any unary operators, a value, and its power.
static void scan_operand(scanner *self) {
    while (self->token == '-' || self->token == '~' || self->token == NOT) {
        advance(self);
    }
    if (self->token == '#') {
        scan_argument(self, " " LENGTH "(");
        return;
    }
    size_t start = self->start;
    if (self->begins_power[start]) {
        replace(self, start, start, " " POWER "(");
    }
    scan_value(self);
    if (self->token == '^') {
        self->begins_power[start] = true;
        scan_argument(self, ",");
    }
}

// The script becomes the body of a function that has the two operators as upvalues.
static void push_rewritten(lua_State *lua, const char *name, tl_bytes source) {
    scanner fresh = {.lua = lua, .name = name, .size = source.size};
    fresh.text = lua_pushlstring(lua, (const char *)source.data, source.size);
    fresh.begins_power = tl_script_scratch(lua, source.size + 1, sizeof(bool));
    scanner self = fresh;
    scan_until(&self, END_OF_FILE);

    luaL_Buffer output;
    luaL_buffinit(lua, &output);
    luaL_addstring(&output, "local " POWER ", " LENGTH " = ... return function(...) ");
    self = fresh;
    self.output = &output;
    scan_until(&self, END_OF_FILE);
    replace(&self, self.size, self.size, "\nend");
    luaL_pushresult(&output);
}

static bool starts_with(tl_bytes source, const char *prefix) {
    return source.size >= strlen(prefix) && memcmp(source.data, prefix, strlen(prefix)) == 0;
}

static void push_chunk(lua_State *lua, const char *chunk_name, const void *text, size_t size) {
    int status = luaL_loadbufferx(lua, text, size, chunk_name, "t");
    // Lua shows a character that it cannot print as the number of its first byte.
    if (status == LUA_ERRSYNTAX && strstr(lua_tostring(lua, -1), " near '<\\") != NULL) {
        lua_pushliteral(lua, ": code must be plain ASCII, with no curly quote or no-break space");
        lua_concat(lua, 2);
    }
    if (status != LUA_OK) {
        lua_error(lua);
    }
}

void tl_script_compile(lua_State *lua, const char *name, tl_bytes source) {
    if (starts_with(source, "\xEF\xBB\xBF")) {
        source = (tl_bytes){source.data + 3, source.size - 3};
    } else if (starts_with(source, "\xFF\xFE") || starts_with(source, "\xFE\xFF")) {
        tl_script_raise(lua, "%s: the file is UTF-16: save it as UTF-8", name);
    } else if (starts_with(source, LUA_SIGNATURE)) {
        tl_script_raise(lua, "%s: the file is bytecode: give the source", name);
    } else if (starts_with(source, "\x1B")) { // which Lua would take for bytecode, naming no file
        tl_script_raise(lua, "%s:1: the file starts with a terminal's escape code: remove it",
                        name);
    }
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    const char *chunk_name = lua_pushfstring(lua, "@%s", name);
    int result = lua_gettop(lua);
    push_chunk(lua, chunk_name, source.data, source.size);
    push_rewritten(lua, name, source);
    push_chunk(lua, chunk_name, lua_tostring(lua, -1), lua_rawlen(lua, -1));
    lua_pushcfunction(lua, tl_script_power_operator);
    lua_pushcfunction(lua, tl_script_length_operator);
    lua_call(lua, 2, 1);
    lua_replace(lua, result);
    lua_settop(lua, result);
}

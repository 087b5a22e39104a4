// What the sandbox replaces must behave as plain Lua does, wherever plain Lua is predictable.
#include "harness.h"

#include <lauxlib.h>
#include <lualib.h>

// Plain Lua keeps the lines that it prints in a list, and the game's are checked against those.
typedef struct comparison {
    lua_State *plain;
    lua_Integer lines;
    const char *source;
} comparison;

static void compare_line(void *context, const char *line) {
    comparison *self = context;
    lua_rawgeti(self->plain, 1, ++self->lines);
    const char *expected = luaL_tolstring(self->plain, -1, NULL);
    require(strcmp(line, expected) == 0, "line %d is '%s', not '%s', in %.600s", (int)self->lines,
            line, expected, self->source);
    lua_settop(self->plain, 1);
}

static void assert_alike(const char *source) {
    comparison self = {.plain = luaL_newstate(), .source = source};
    luaL_openlibs(self.plain);
    assert_false(luaL_dostring(self.plain,
                               "local lines = {} function print(...)\n"
                               "  local words = table.pack(...)\n"
                               "  for i = 1, words.n do words[i] = tostring(words[i]) end\n"
                               "  lines[#lines + 1] = table.concat(words, ' ')\n"
                               "end return lines"));
    require(luaL_dostring(self.plain, source) == LUA_OK, "%s", lua_tostring(self.plain, -1));
    tl_game_options options = {
        .source = {(const uint8_t *)source, strlen(source)}, .log = compare_line, .context = &self};
    tl_error error;
    tl_game *game = tl_game_create(&options, &error);
    require(game != NULL, "%s", error.message);
    assert_true(self.lines > 0);
    assert_int_equal(self.lines, lua_rawlen(self.plain, 1));
    tl_game_destroy(game);
    lua_close(self.plain);
}

static void compare_libraries(uint64_t seed) {
    char source[8192];
    size_t size = (size_t)snprintf(source, sizeof source, "SEED = %d ", (int)seed);
    FILE *file = fopen("tests/script/alike.lua", "rb");
    assert_non_null(file);
    size += fread(source + size, 1, sizeof source - size - 1, file);
    assert_true(feof(file));
    assert_int_equal(fclose(file), 0);
    source[size] = '\0';
    assert_alike(source);
}

TEST(patterns_and_lists_behave_as_in_plain_lua) {
    check_seeds(10, compare_libraries);
}

typedef struct writer {
    tl_random random;
    char text[16384];
} writer;

static void put(writer *self, const char *text) {
    size_t used = strlen(self->text);
    assert_true(used + strlen(text) < sizeof self->text);
    memcpy(self->text + used, text, strlen(text) + 1);
}

// In a form, E stands for another expression, and _ for a blank that may be a comment.
static void put_expression(writer *self, int depth) {
    static const char *const blanks[] = {"", "", " ", "\r\n", " --[=[ ^ ]] ]=]", " -- #'\n"};
    static const char *const forms[] = {
        "v",
        "t.v",
        "t_[1]",
        "t:f'^#'",
        "f[[ ^ ]]",
        "f\"\\\"^\"",
        "f{#t}",
        "...",
        "E_^_E",
        "E^E",
        "E_^_E",
        "#_E",
        "#E",
        "- E",
        "~E",
        "E_*_E",
        "E .. E",
        "(_E_)",
        "f(E, E)",
        "({E})[1]",
        "v^1e+1",
        "0x1p-1^v",
        "v^.5",
        "v^0xe+v",
        "(not E or E)",
        "v^function() if v then return #t end end",
        "(function(...) for _ = 1, 1 do ::a:: return E end end)(v)",
    };
    int last = depth == 0 ? 7 : (int)TL_COUNT_OF(forms) - 1;
    const char *form = forms[random_int(&self->random, 0, last)];
    for (const char *at = form; *at != '\0'; at++) {
        if (*at == 'E') {
            put_expression(self, depth - 1);
        } else if (*at == '_' && at[1] != ' ') {
            put(self, blanks[random_int(&self->random, 0, TL_COUNT_OF(blanks) - 1)]);
        } else {
            put(self, (char[]){*at, '\0'});
        }
    }
}

// The operators of `v` spell out how the expression was grouped, and `error` gives the line.
static void compare_grouping(uint64_t seed) {
    writer self = {.random = {seed}};
    put(&self, "local class = {}\n"
               "local function new(text) return setmetatable({ text = text }, class) end\n"
               "local function name(x) return type(x) == 'table' and x.text or type(x) end\n"
               "for op in ('pow len unm bnot mul add concat'):gmatch('%a+') do\n"
               "  class['__' .. op] = function(a, b)\n"
               "    return new(op .. '(' .. name(a) .. ',' .. name(b) .. ')')\n"
               "  end\n"
               "end\n"
               "local v = new('v')\n"
               "local function f(a, b) return new(name(a) .. name(b)), v end\n"
               "local t = { v, v = v, f = f }\n"
               "print(name((function(...) return ");
    put_expression(&self, 4);
    put(&self, " end)(v, 2)):sub(1, 2000), select(2, pcall(error, '', 2)):match(':%d+: $'))");
    assert_alike(self.text);
}

TEST(rewriting_operators_keeps_grouping_and_lines) {
    check_seeds(400, compare_grouping);
    assert_alike("local a = 3 print(2^3^2, -2^2, 2^-2, '2'^'3', 1 .. a^2, a//2^1) -- end");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_and_lists_behave_as_in_plain_lua),
        cmocka_unit_test(rewriting_operators_keeps_grouping_and_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// One table of options, filled from the command line, the environment and a file.
#include "cli/commands.h"
#include "cli/options.h"
#include "support/scratch.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct parsed {
    int status;
    char said[2048];
    char line[256]; // the arguments, as they are left
    const char *game, *name, *token;
    uint64_t joins, pin;
    double loss;
    bool watch;
    tl_texts hosts;
    tl_option_sources sources;
} parsed;

static parsed got;

#define VARIABLES(...) ((char *[]){__VA_ARGS__, NULL})

// The file, if there is one, is x.conf.
static void parse(const char *line, char **variables, const char *file) {
    got = (parsed){.joins = 7};
    const tl_option options[] = {
        {"GAME", .text = &got.game},
        TL_CONFIG_OPTION(got.sources),
        {"--name", .text = &got.name},
        {"--max-joins", .whole = &got.joins, .min = 1, .max = 100},
        {"--loss", .number = &got.loss, .max = 1},
        {"--watch", .flag = &got.watch},
        {"--allow", .texts = &got.hosts},
        {"--operator-token", .text = &got.token, .secret = true},
        {"--pin", .whole = &got.pin, .secret = true},
    };
    const tl_usage usage = {.command = "try",
                            .options = options,
                            .option_count = TL_COUNT_OF(options),
                            .sources = &got.sources};
    snprintf(got.line, sizeof got.line, "%s%s", line, file != NULL ? " --config x.conf" : "");
    char *words[16];
    int count = 0;
    for (char *word = strtok(got.line, " "); word != NULL; word = strtok(NULL, " ")) {
        words[count++] = word;
    }
    if (file != NULL) {
        FILE *stream = fopen("x.conf", "w");
        assert_true(stream != NULL && fputs(file, stream) >= 0 && fclose(stream) == 0);
    }

    char **own = environ;
    int terminal = dup(STDERR_FILENO);
    int said = open("said", O_RDWR | O_CREAT | O_TRUNC, 0600);
    assert_int_equal(dup2(said, STDERR_FILENO), STDERR_FILENO);
    environ = variables != NULL ? variables : VARIABLES("HOME=/");
    (void)tl_options_parse(&usage, count, words, &got.status);
    environ = own;
    assert_int_equal(dup2(terminal, STDERR_FILENO), STDERR_FILENO);
    assert_true(pread(said, got.said, sizeof got.said - 1, 0) >= 0);
    close(said);
    close(terminal);
}

static void accept_all(const char *line, char **variables, const char *file) {
    parse(line, variables, file);
    assert_string_equal(got.said, "");
    assert_int_equal(got.status, TL_EXIT_OK);
}

static void assert_said(const char *message) {
    char expected[256];
    snprintf(expected, sizeof expected, "tellus try: %s (see tellus try --help)\n", message);
    assert_string_equal(got.said, expected);
    assert_int_equal(got.status, TL_EXIT_USAGE);
}

TEST(a_flag_beats_a_variable_which_beats_the_file) {
    const char *file = "game = c\nmax-joins = 30\nwatch = yes\nallow = x\nallow = y\n";
    accept_all("a", NULL, NULL);
    assert_true(got.joins == 7 && !got.watch);

    accept_all("", NULL, file);
    assert_string_equal(got.game, "c");
    assert_true(got.joins == 30 && got.watch && got.hosts.count == 2);
    assert_string_equal(got.hosts.items[1], "y");

    char **variables =
        VARIABLES("TELLUS_GAME=b", "TELLUS_MAX_JOINS=20", "TELLUS_WATCH=Off", "TELLUS_ALLOW=z");
    accept_all("", variables, file);
    assert_string_equal(got.game, "b");
    assert_true(got.joins == 20 && !got.watch && got.hosts.count == 1);

    accept_all("a --max-joins 10 --watch --allow w", variables, file);
    assert_string_equal(got.game, "a");
    assert_true(got.joins == 10 && got.watch && got.hosts.count == 1);
    assert_string_equal(got.hosts.items[0], "w");

    accept_all("--watch=false", VARIABLES("TELLUS_CONFIG=x.conf", "TELLUS_MAX_JOINS="), NULL);
    assert_true(got.joins == 30 && !got.watch);
}

TEST(variables_that_are_not_ours_pass) {
    accept_all("a",
               VARIABLES("TELLUS=build/tellus", "TELLUS_WEB_OUT=x", "TELLUS_PORT=tcp://10.0.0.1:1",
                         "TELLUS_PORT_7777_UDP_ADDR=10.0.0.1", "TELLUS_SERVICE_PORT_HTTP=1",
                         "TELLUS_DB_SERVICE_HOST=10.0.0.2", "TELLUS_COLOUR=red"),
               NULL);
    assert_int_equal(got.sources.ignored.count, 1);
    assert_string_equal(got.sources.ignored.items[0], "TELLUS_COLOUR=red");

    parse("a", VARIABLES("TELLUS_MAX_JOIN=5"), NULL);
    assert_said("unknown variable 'TELLUS_MAX_JOIN'; did you mean 'TELLUS_MAX_JOINS'?");
    parse("a", VARIABLES("TELLUS_watch=1"), NULL);
    assert_said("unknown variable 'TELLUS_watch'; did you mean 'TELLUS_WATCH'?");
    parse("a", VARIABLES("TELLUS_LOSS=2"), NULL);
    assert_said("TELLUS_LOSS must be a number from 0 to 1, not '2'");
}

TEST(a_file_is_read_as_people_write_it) {
    static const char *const cases[][2] = {
        {"name=a b", "a b"},
        {"\xEF\xBB\xBF# first\r\n\r\n ; second\r\n\tName\t=\ta b \r\n", "a b"},
        {"watch\rname = a b  # why\r", "a b"},
        {"name\xC2\xA0=\xC2\xA0x\xC2\xA0", "x"},
        {"name = a#b;c=d ; why", "a#b;c=d"},
        {"name=#a", "#a"},
        {"name = \" a # 'b' \" # why", " a # 'b' "},
        {"name = 'C:\\new\\'", "C:\\new\\"},
        {"name = \u201Ca b\u201D", "a b"},
        {"--name=it's", "it's"},
        {"TELLUS_NAME=x\nMAX_JOINS=5", "x"},
    };
    for (size_t i = 0; i < TL_COUNT_OF(cases); i++) {
        accept_all("a", NULL, cases[i][0]);
        assert_string_equal(got.name, cases[i][1]);
    }
}

TEST(a_mistake_in_a_file_has_its_line) {
    static const char *const cases[][2] = {
        {"\r\n\r\nmax-joins = 0",
         "x.conf:3: max-joins must be a whole number from 1 to 100, not '0'"},
        {"#\nmax_jions = 5", "x.conf:2: unknown setting 'max-jions'; did you mean 'max-joins'?"},
        {"wacth", "x.conf:1: unknown setting 'wacth'; did you mean 'watch'?"},
        {"colour = red", "x.conf:1: unknown setting 'colour'"},
        {"loss = 0\nloss = 1", "x.conf:2: loss is already set on line 1"},
        {"name = # none", "x.conf:1: name needs a value"},
        {"name", "x.conf:1: name needs a value"},
        {"name = 'a", "x.conf:1: name has no closing quote"},
        {"name = 'a' b", "x.conf:1: name has more after its closing quote"},
        {"[serve]", "x.conf:1: expected name = value"},
        {"config = x.conf", "x.conf:1: one file of settings cannot name another"},
    };
    for (size_t i = 0; i < TL_COUNT_OF(cases); i++) {
        parse("a", NULL, cases[i][0]);
        assert_said(cases[i][1]);
    }
    static char long_line[TL_MAX_KEPT_TEXT + 16] = "name=";
    memset(long_line + 5, 'a', TL_MAX_KEPT_TEXT);
    parse("a", NULL, long_line);
    assert_said("x.conf:1: name is too long: the settings may have 65536 bytes in all");
}

TEST(a_secret_is_never_shown) {
    accept_all("a --operator-token hunter2", NULL, NULL);
    assert_string_equal(got.token, "hunter2");
    assert_null(memmem(got.line, sizeof got.line, "hunter2", 7));

    static const char *const files[] = {
        "pin = hunter2",
        "operator-token hunter2",
        "operator-token: hunter2",
        "operator-tokn = hunter2",
        "operator-token = 'hunter2",
        "hunter2",
        "hunter2=",
        "hunter2==",
    };
    for (size_t i = 0; i < TL_COUNT_OF(files); i++) {
        parse("a", NULL, files[i]);
        assert_non_null(strstr(got.said, "x.conf:1: "));
        assert_null(strstr(got.said, "hunter2"));
    }
    parse("a --operator-tokn=hunter2", NULL, NULL);
    assert_said("unknown option '--operator-tokn'; did you mean '--operator-token'?");
    parse("a", VARIABLES("TELLUS_PIN=hunter2"), NULL);
    assert_said("TELLUS_PIN must be a whole number from 0 to 18446744073709551615");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_flag_beats_a_variable_which_beats_the_file),
        SCRATCH_TEST(variables_that_are_not_ours_pass),
        SCRATCH_TEST(a_file_is_read_as_people_write_it),
        SCRATCH_TEST(a_mistake_in_a_file_has_its_line),
        SCRATCH_TEST(a_secret_is_never_shown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "cli/trace.h"
#include "support/check.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static tl_trace trace;

static int set_up(void **state) {
    (void)state;
    trace = (tl_trace){0};
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    tl_trace_free(&trace);
    return 0;
}

// The file is `length` bytes long, and zero beyond `size`.
static tl_status load_bytes(const char *bytes, size_t size, off_t length, tl_error *error) {
    int file = memfd_create("trace", 0);
    assert_int_equal(write(file, bytes, size), size);
    assert_int_equal(ftruncate(file, length), 0);
    char path[64];
    snprintf(path, sizeof path, "/dev/fd/%d", file);
    tl_trace_free(&trace);
    tl_status status = tl_trace_load(&trace, path, error);
    close(file);
    return status;
}

static tl_status load(const char *text, tl_error *error) {
    return load_bytes(text, strlen(text), (off_t)strlen(text), error);
}

// Each row is shown as tick:id=x,y,z,facing.
static void assert_rows(const char *expected) {
    char shown[1024] = "";
    for (size_t i = 0; i < trace.rows.count; i++) {
        const tl_trace_row *row = &trace.rows.items[i];
        size_t used = strlen(shown);
        snprintf(shown + used, sizeof shown - used, "%s%lld:%.*s=%d,%d,%d,%d", i > 0 ? " " : "",
                 (long long)row->tick, (int)row->id_size, row->id, row->x, row->y, row->z,
                 row->facing);
    }
    assert_string_equal(shown, expected);
}

static void assert_reads(const char *text, const char *expected) {
    assert_ok(load(text, &error));
    assert_rows(expected);
}

static const char plain[] = "tick,id,x,y\n0,2,1.5,-2\n0,10,1234.5,0\n1,2,1.25,3\n";
static const char plain_rows[] = "0:2=150,-200,0,0 0:10=123450,0,0,0 1:2=125,300,0,0";

TEST(reads_a_file_however_it_was_saved) {
    static const char *const forms[] = {
        plain,
        "\xEF\xBB\xBFtick,id,x,y\r\n0,2,1.5,-2\r\n0,10,1234.5,0\r\n1,2,1.25,3\r\n\x1A",
        "tick,id,x,y\r0,2,1.5,-2\r0,10,1234.5,0\r1,2,1.25,3",
        "sep=;\ntick;id;x;y\n0;2;1,5;-2\n0;10;1.234,5;0\n1;2;1,250;3\n",
        "tick;id;x;y\n0;2;1.5;-2\n0;10;1'234.5;0\n1;2;1.25;3\n",
        "tick\tid\tx\ty\n0\t2\t1,5\t-2\n0\t10\t1 234,5\t0\n1\t2\t1,25\t3\n",
        "Y|X|ID|Tick\n-2|1.5|2|0\n0|1234.5|10|0\n3|1.25|2|1\n",
        ",tick,note,id,x,y,\n0,0,\"a, \"\"b\"\"\nc\",2,1.5,-2,\n1,0,5\",10,1234.5,0\n2,1,,2,1.25,3",
        "A \"walk, x\n\n,,,\ntick,id,x,y\n\n0,2,1.5,-2\n,,,\n# half\n0,10,1234.5,0\n \n1,2,1.25,3",
        "tick,id,x,y\n# a,\"b,c,d,e\n0,2,1.5,-2\n#0,3,9,9\n0,10,1234.5,0\n1,2,1.25,3\n",
        "tick,id,x,y\n1,2,1.25,3\n0,10,1234.5,0\ntick,id,x,y\n0,2,1.5,-2\n1,2,1.25,3\n",
        "\"tick\", \"id\",x ,y\n\"0\",\"2\",\"1,5\" , -2\n0, 10 ,\"1234,5\",0\n1,2,\"1,25\",3\n",
        "# tick,id,X (m),y [m]\n0.0,2,+15e-1,\xE2\x88\x92\x32\n0,10,\"1,234.5\",.0\n1E0,2,1.25,3.",
    };
    for (size_t i = 0; i < TL_COUNT_OF(forms); i++) {
        assert_reads(forms[i], plain_rows);
        assert_int_equal(trace.gaps, 0);
    }
}

TEST(reads_utf16_of_either_order) {
    for (size_t big_endian = 0; big_endian < 2; big_endian++) {
        char wide[2 * sizeof plain] = {0};
        wide[big_endian] = '\xFF';
        wide[1 - big_endian] = '\xFE';
        for (size_t i = 0; plain[i] != 0; i++) {
            wide[2 + 2 * i + big_endian] = plain[i];
        }
        assert_ok(load_bytes(wide, sizeof wide, sizeof wide, &error));
        assert_rows(plain_rows);
        assert_fails(TL_MALFORMED, "UTF-16", load_bytes(wide, 9, 9, &error));
    }
}

TEST(rounds_ties_upwards_and_wraps_the_facing) {
    assert_reads("tick,id,x,y,z,facing\n0,a,0.125,-0.125,-0.126,90\n0,b,0,0,1e7,-90\n"
                 "0,c,0,0,0,359.9\n0,d,0,0,0,720.703125\n",
                 "0:a=13,-12,-13,64 0:b=0,0,1000000000,192 0:c=0,0,0,0 0:d=0,0,0,1");
}

TEST(ticks_may_lie_anywhere_and_ids_may_be_text) {
    assert_reads("tick,id,x,y\n9223372036854775807,#1,0,0\n-9223372036854775808,Zo\xC3\xAB,0,0\n"
                 "-1,\"a,b\",0,0\n0,07,0,0\n0,7,0,0\n",
                 "-9223372036854775808:Zo\xC3\xAB=0,0,0,0 -1:a,b=0,0,0,0 0:7=0,0,0,0 0:07=0,0,0,0 "
                 "9223372036854775807:#1=0,0,0,0");
    assert_int_equal(trace.gaps, 2);
}

TEST(the_whole_file_decides_what_a_mark_means) {
    assert_reads("tick\tid\tx\ty\n0\t1\t1,234\t0,5\n", "0:1=123,50,0,0");
    assert_reads("tick\tid\tx\ty\n1,000\t1\t1,234\t0.5\n", "1000:1=123400,50,0,0");
    assert_reads("tick;id;x;y\n1.000;1;1,234;5\n", "1000:1=123,500,0,0");
    assert_reads("tick,id,x,y\n0,1,1.234,5\n", "0:1=123,500,0,0");
    assert_fails(TL_MALFORMED, "line 2: x is '1,234', whose comma may mark decimals or thousands",
                 load("tick\tid\tx\ty\n0\t1\t1,234\t5\n", &error));
    assert_fails(TL_MALFORMED, "line 3: y is '2.5', but this file has decimal commas",
                 load("tick;id;x;y\n0;1;1,5;2\n1;1;1;2.5\n", &error));
}

TEST(a_bad_row_is_named_by_its_line) {
    static const char *const cases[][2] = {
        {"1,1,abc,2", "x is 'abc', which is not a number"},
        {"#N/A,1,1,2", "tick is '#N/A', which is not a number"},
        {"1,1,1,nan", "y is 'nan', which is not a number"},
        {"1,1,0x10,2", "x is '0x10', which is not a number"},
        {"1,1,1.2.3,2", "x is '1.2.3', which is not a number"},
        {"1,1,1e,2", "x is '1e', which is not a number"},
        {"1,1,1e999,2", "x is '1e999', beyond the limit"},
        {"1,1,1,-10000000.01", "y is '-10000000.01', beyond the limit"},
        {"1,1,1", "y is missing"},
        {"1,,1,2", "id is missing"},
        {",1,1,2", "tick is missing"},
        {"1.5,1,1,2", "tick is '1.5', which is not a whole number"},
        {"9223372036854775808,1,1,2", "tick is '9223372036854775808', which is too large"},
        {"1,1,1,5,2,5", "the row has more cells than the header's 5; decimal commas need"},
        {"1,\"1,1,2\n2,1,1,2", "a quote is never closed"},
        {"1,\"1\"2,1,2", "a quoted cell has more text"},
        {"0,1,1,3", "id '1' already has other values for tick 0, on line 3"},
    };
    for (size_t i = 0; i < TL_COUNT_OF(cases); i++) {
        char text[200];
        char words[200];
        snprintf(text, sizeof text, "title\r\ntick,id,x,y,note\r\n0,1,0.5,2,\"a\r\nb\"\r\n\r\n%s",
                 cases[i][0]);
        snprintf(words, sizeof words, "line 6: %s", cases[i][1]);
        tl_error error = {0};
        assert_int_not_equal(load(text, &error), TL_OK);
        require(strstr(error.message, words) != NULL, "'%s' lacks '%s'", error.message, words);
    }
}

TEST(a_bad_file_says_what_is_wrong) {
    assert_fails(TL_MALFORMED, "empty", load("", &error));
    assert_fails(TL_MALFORMED, "no header", load("0,1,2,3\n", &error));
    assert_fails(TL_MALFORMED, "no rows", load("tick,id,x,y\n\n", &error));
    assert_fails(TL_MALFORMED, "line 2: the header has no column 'tick'",
                 load("x\nframe;id;x;y\n0;1;2;3\n", &error));
    assert_fails(TL_MALFORMED, "'X' twice", load("tick,id,x,y,X\n0,1,2,3,4\n", &error));
    assert_fails(TL_MALFORMED, "'z (cm)' must be in metres", load("tick,id,x,y,z (cm)\n", &error));
    assert_fails(TL_MALFORMED, "must be in degrees", load("tick,id,x,y,facing [rad]\n", &error));
    assert_fails(TL_MALFORMED, "not text", load_bytes("PK\3\4", 4, 100, &error));
    assert_fails(TL_FULL, "1 GiB", load_bytes("", 0, (1 << 30) + 1, &error));
    assert_fails(TL_SYSTEM, "No such file", tl_trace_load(&trace, "tests/absent.csv", &error));
    assert_fails(TL_SYSTEM, "directory", tl_trace_load(&trace, "tests", &error));
}

static void survives_damage(uint64_t seed) {
    static const char alphabet[] = "\"\",,;;\t\r\n\n ..-+e#([0159x\xC2\xA0\xFF\xFE";
    tl_random random = {seed};
    char text[] = "tick,id,x (m),y,facing\n0,\"a\",1.5,-2,90\n0,b,\"1,234.5\",0,0\n1,a,1e2,3,4\n";
    for (int edits = random_int(&random, 1, 3); edits > 0; edits--) {
        text[random_int(&random, 0, sizeof text - 2)] =
            alphabet[random_int(&random, 0, sizeof alphabet - 2)];
    }
    text[random_int(&random, 40, sizeof text - 1)] = 0;
    tl_error error = {0};
    tl_status status = load(text, &error);
    assert_int_equal(status, error.status);
    require(status == TL_OK ? trace.rows.count > 0 : strlen(error.message) > 10, "%s", text);
}

TEST(damaged_files_are_read_or_refused) {
    check_seeds(3000, survives_damage);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(reads_a_file_however_it_was_saved),
        FIXTURE_TEST(reads_utf16_of_either_order),
        FIXTURE_TEST(rounds_ties_upwards_and_wraps_the_facing),
        FIXTURE_TEST(ticks_may_lie_anywhere_and_ids_may_be_text),
        FIXTURE_TEST(the_whole_file_decides_what_a_mark_means),
        FIXTURE_TEST(a_bad_row_is_named_by_its_line),
        FIXTURE_TEST(a_bad_file_says_what_is_wrong),
        FIXTURE_TEST(damaged_files_are_read_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

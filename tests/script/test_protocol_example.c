// The example in docs/protocol.md: its game is played, and its bytes are those that really pass.
#include "harness.h"

#include <tellus/client.h>
#include <tellus/server.h>

enum {
    TICKS = 5,
    TICK_OF_COMMAND = 3,
};

typedef struct listing {
    char text[4096];
} listing;

static void append(listing *list, const char *text, size_t size) {
    size_t used = strlen(list->text);
    require(used + size < sizeof list->text, "the listing is full: %s", list->text);
    memcpy(list->text + used, text, size);
    list->text[used + size] = '\0';
}

static void list_packet(listing *list, const char *sender, tl_bytes packet) {
    append(list, "\n", 1);
    append(list, sender, strlen(sender));
    for (size_t i = 0; i < packet.size; i++) {
        static const char digits[] = "0123456789abcdef";
        append(list, (char[]){' ', digits[packet.data[i] / 16], digits[packet.data[i] % 16]}, 3);
    }
}

// Cuts the next fenced block out of the page.
static char *take_block(char **page, const char *opening) {
    char *start = strstr(*page, opening);
    require(start != NULL, "the page has no %s", opening);
    start += strlen(opening);
    char *end = strstr(start, "```");
    assert_non_null(end);
    *end = '\0';
    *page = end + 1;
    return start;
}

// Lines that start with a sender have bytes, and so do those that go on after them with a dot.
static void list_example(listing *list, char *block) {
    char *rest = NULL;
    for (char *line = strtok_r(block, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        size_t lead = strlen("client");
        if (strncmp(line, "client", lead) == 0 || strncmp(line, "server", lead) == 0) {
            append(list, "\n", 1);
            append(list, line, strlen(line));
        } else if (strncmp(line, "   ...", lead) == 0) {
            append(list, line + lead, strlen(line + lead));
        }
    }
}

static void play(listing *list, tl_world *world) {
    tl_server *server = tl_server_create(world, NULL, NULL);
    tl_client *client =
        tl_client_create(&(tl_client_options){.name = "Ann", .reliable = true}, NULL);
    assert_true(server != NULL && client != NULL);
    tl_connection connection =
        tl_server_accept(server, &(tl_connection_options){.reliable = true, .account = 1}, NULL);
    for (int tick = 1; tick <= TICKS; tick++) {
        double now = tick / 20.0;
        if (tick == TICK_OF_COMMAND) {
            assert_int_equal(tl_client_send(client, 0, (tl_value[]){tl_number(3)}, NULL), 1);
        }
        for (tl_bytes packet; tl_client_next_packet(client, now, &packet);) {
            list_packet(list, "client", packet);
            assert_ok(tl_server_receive(server, connection, packet, &error));
        }
        assert_ok(tl_server_tick(server, &error));
        for (tl_output output; tl_server_next_output(server, &output);) {
            list_packet(list, "server", output.packet);
            assert_ok(tl_client_receive(client, output.packet, now, &error));
        }
    }
    tl_client_destroy(client);
    tl_server_destroy(server);
}

static void the_example_is_what_really_passes(void **state) {
    (void)state;
    source_file page;
    read_source("docs/protocol.md", &page);
    char *rest = page.text;
    transcript log;
    tl_game *game = load_game(take_block(&rest, "```lua\n"), 1, &log);
    listing played = {0};
    play(&played, tl_game_world(game));
    assert_logged(&log, "");
    tl_game_destroy(game);

    listing written = {0};
    list_example(&written, take_block(&rest, "```text\n"));
    if (strcmp(written.text, played.text) != 0) {
        (void)fprintf(stderr, "%s\n", played.text); // too long for a failure's message
        fail_msg("the page should have the packets above");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_example_is_what_really_passes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

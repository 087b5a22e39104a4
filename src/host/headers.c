#include "host/headers.h"

#include "link/netcode_issue.h"

#include <libwebsockets.h>
#include <stdlib.h>
#include <string.h>

// A header that is missing comes out as "", and one that is too long as "?".
static void copy(struct lws *wsi, enum lws_token_indexes header, char *text, size_t room) {
    int size = lws_hdr_copy(wsi, text, (int)room, header);
    if (size <= 0) {
        snprintf(text, room, "%s", size < 0 ? "?" : "");
    }
}

static tl_method read_method(struct lws *wsi) {
    if (lws_hdr_total_length(wsi, WSI_TOKEN_GET_URI) > 0) {
        return TL_METHOD_GET;
    }
    if (lws_hdr_total_length(wsi, WSI_TOKEN_HEAD_URI) > 0) {
        return TL_METHOD_HEAD;
    }
    if (lws_hdr_total_length(wsi, WSI_TOKEN_POST_URI) > 0) {
        return TL_METHOD_POST;
    }
    bool options = lws_hdr_total_length(wsi, WSI_TOKEN_OPTIONS_URI) > 0;
    return options ? TL_METHOD_OPTIONS : TL_METHOD_OTHER;
}

static int64_t read_length(struct lws *wsi) {
    char text[24];
    copy(wsi, WSI_TOKEN_HTTP_CONTENT_LENGTH, text, sizeof text);
    bool number = text[0] != '\0' && text[strspn(text, "0123456789")] == '\0';
    return number ? strtoll(text, NULL, 10) : -1;
}

// Browsers give it no weight, and one that is given may be zero.
static bool takes_gzip(struct lws *wsi) {
    char list[128];
    copy(wsi, WSI_TOKEN_HTTP_ACCEPT_ENCODING, list, sizeof list);
    const char *found = strstr(list, "gzip");
    return found != NULL && (found[4] == ',' || found[4] == '\0');
}

static void read_query(struct lws *wsi, tl_query *query) {
    size_t used = 0;
    for (int i = 0; lws_hdr_fragment_length(wsi, WSI_TOKEN_HTTP_URI_ARGS, i) > 0; i++) {
        int room = (int)(sizeof query->text - 1 - used);
        if (lws_hdr_copy_fragment(wsi, query->text + used, room, WSI_TOKEN_HTTP_URI_ARGS, i) < 0) {
            query->too_long = true;
            break;
        }
        used += strlen(query->text + used) + 1;
    }
    query->text[used] = '\0';
}

void tl_headers_read(struct lws *wsi, tl_request *request) {
    request->method = read_method(wsi);
    read_query(wsi, &request->query);
    request->forwarded = lws_hdr_total_length(wsi, WSI_TOKEN_X_FORWARDED_FOR) > 0;
    request->takes_gzip = takes_gzip(wsi);
    request->chunked = lws_hdr_total_length(wsi, WSI_TOKEN_HTTP_TRANSFER_ENCODING) > 0;
    request->length = request->chunked ? -1 : read_length(wsi);
    copy(wsi, WSI_TOKEN_HTTP_AUTHORIZATION, request->authorization, sizeof request->authorization);
    copy(wsi, WSI_TOKEN_HTTP_IF_NONE_MATCH, request->known_tag, sizeof request->known_tag);
    copy(wsi, WSI_TOKEN_ORIGIN, request->origin, sizeof request->origin);
    copy(wsi, WSI_TOKEN_HOST, request->host, sizeof request->host);
}

bool tl_headers_expect_continue(struct lws *wsi) {
    char expected[16];
    char version[16];
    copy(wsi, WSI_TOKEN_HTTP_EXPECT, expected, sizeof expected);
    copy(wsi, WSI_TOKEN_HTTP, version, sizeof version);
    return strcasecmp(expected, "100-continue") == 0 && strcmp(version, "HTTP/1.0") != 0;
}

// Only the last of the list is the proxy's own. The rest is whatever the client sent.
bool tl_headers_read_forwarded(struct lws *wsi, tl_endpoint *client) {
    char list[TL_MAX_HEADERS];
    copy(wsi, WSI_TOKEN_X_FORWARDED_FOR, list, sizeof list);
    const char *last = list + strlen(list);
    while (last > list && last[-1] != ',' && last[-1] != ' ') {
        last--;
    }
    return tl_endpoint_parse_host(client, last, strlen(last));
}

#include "host/http.h"

#include "base/error.h"
#include "base/numbers.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

static const struct {
    const char *extension;
    const char *type;
} media_types[] = {
    {".html", "text/html; charset=utf-8"},
    {".htm", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".mjs", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".txt", TL_PLAIN_TEXT},
    {".json", TL_JSON},
    {".map", TL_JSON},
    {".webmanifest", "application/manifest+json"},
    {".xml", "application/xml"},
    {".wasm", "application/wasm"},
    {".png", "image/png"},
    {".jpg", "image/jpeg"},
    {".jpeg", "image/jpeg"},
    {".gif", "image/gif"},
    {".webp", "image/webp"},
    {".avif", "image/avif"},
    {".svg", "image/svg+xml"},
    {".ico", "image/x-icon"},
    {".mp3", "audio/mpeg"},
    {".m4a", "audio/mp4"},
    {".ogg", "audio/ogg"},
    {".wav", "audio/wav"},
    {".mp4", "video/mp4"},
    {".webm", "video/webm"},
    {".ttf", "font/ttf"},
    {".otf", "font/otf"},
    {".woff", "font/woff"},
    {".woff2", "font/woff2"},
    {".gltf", "model/gltf+json"},
    {".glb", "model/gltf-binary"},
};

static const char *media_type(const char *path) {
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension != NULL && i < TL_COUNT_OF(media_types); i++) {
        if (strcasecmp(extension, media_types[i].extension) == 0) {
            return media_types[i].type;
        }
    }
    return "application/octet-stream";
}

static const char *phrase_of(int status) {
    static const struct {
        int status;
        const char *phrase;
    } phrases[] = {
        {200, "OK"},
        {304, "Not Modified"},
        {307, "Temporary Redirect"},
        {308, "Permanent Redirect"},
        {400, "Bad Request"},
        {401, "Unauthorized"},
        {403, "Forbidden"},
        {404, "Not Found"},
        {405, "Method Not Allowed"},
        {409, "Conflict"},
        {411, "Length Required"},
        {413, "Content Too Large"},
        {414, "URI Too Long"},
        {422, "Unprocessable Content"},
        {426, "Upgrade Required"},
        {429, "Too Many Requests"},
        {500, "Internal Server Error"},
        {503, "Service Unavailable"},
    };
    for (size_t i = 0; i < TL_COUNT_OF(phrases); i++) {
        if (phrases[i].status == status) {
            return phrases[i].phrase;
        }
    }
    return ""; // which HTTP allows
}

// Nothing of the client's is ever added, so there is always room.
TL_PRINTF(2) static void add(tl_response *response, const char *format, ...) {
    char *end = response->text + response->text_size;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(end, sizeof response->text - response->text_size, format, arguments);
    va_end(arguments);
    response->text_size += strlen(end);
}

tl_response tl_response_head(int status, const char *headers, const char *type, uint64_t size) {
    tl_response response = {0};
    add(&response,
        "HTTP/1.1 %d %s\r\n"
        "Connection: close\r\n"
        "X-Content-Type-Options: nosniff\r\n"
        "%s%s"
        "Content-Type: %s\r\n"
        "Content-Length: %" PRIu64 "\r\n\r\n",
        status, phrase_of(status),
        strstr(headers, "Cache-Control:") == NULL ? "Cache-Control: no-cache\r\n" : "", headers,
        type, size);
    return response;
}

tl_response tl_response_say(const tl_request *request, int status, const char *headers,
                            const char *body) {
    tl_response response = tl_response_head(status, headers, TL_PLAIN_TEXT, strlen(body));
    if (request->method != TL_METHOD_HEAD) {
        add(&response, "%s", body);
    }
    return response;
}

tl_response tl_response_file(const tl_request *request, const char *name, const char *headers,
                             int file, const struct stat *facts) {
    char tag[64];
    snprintf(tag, sizeof tag, "\"%" PRIx64 "-%" PRIx64 "-%" PRIx64 "\"", (uint64_t)facts->st_size,
             (uint64_t)facts->st_mtim.tv_sec, (uint64_t)facts->st_mtim.tv_nsec);
    char tagged[512];
    snprintf(tagged, sizeof tagged, "ETag: %s\r\n%s", tag, headers);
    bool known = strstr(request->known_tag, tag) != NULL;
    tl_response response =
        tl_response_head(known ? 304 : 200, tagged, media_type(name), (uint64_t)facts->st_size);
    if (known || request->method == TL_METHOD_HEAD || facts->st_size == 0) {
        close(file);
    } else {
        response.download = (tl_download){file, (uint64_t)facts->st_size};
    }
    return response;
}

size_t tl_download_read(tl_download *download, uint8_t *buffer, size_t capacity) {
    if (download->unread == 0) {
        return 0;
    }
    size_t wanted = (size_t)TL_MIN((uint64_t)capacity, download->unread);
    ssize_t got = read(download->file, buffer, wanted);
    if (got <= 0 || (uint64_t)got == download->unread) {
        tl_download_end(download);
    } else {
        download->unread -= (uint64_t)got;
    }
    return got > 0 ? (size_t)got : 0;
}

void tl_download_end(tl_download *download) {
    if (download->unread > 0) {
        close(download->file);
        download->unread = 0;
    }
}

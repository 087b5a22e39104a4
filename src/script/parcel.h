// What a Lua game shares with its clients. Counts, texts and aligned bytes are those of bits.h.
//
//   version      8 bits
//   structures   a count; then for each type, in the catalogue's order, the number of its kind and
//                its width and height, as counts
//   files        for each, in the order in which the server began them: a set flag, its path from
//                the game's folder as text, and its source as aligned bytes. Then a clear flag
#ifndef TL_SCRIPT_PARCEL_H
#define TL_SCRIPT_PARCEL_H

enum {
    TL_PARCEL_VERSION = 1,
    TL_MAX_MODULE_NAME = 200,                  // bytes
    TL_MAX_FILE_PATH = TL_MAX_MODULE_NAME + 4, // with ".lua"
    TL_MAX_SHARED_FILES = 1024,
};

#endif

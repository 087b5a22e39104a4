// A rate meter: bytes and messages a second over a sliding window, on the caller's clock.
#ifndef TELLUS_METER_H
#define TELLUS_METER_H

#include <tellus/base.h>

TL_BEGIN_API

enum {
    TL_METER_BUCKETS = 20 // the window slides in steps of this fraction of itself
};

typedef struct tl_rate {
    double bytes;
    double messages;
} tl_rate;

// A plain value that owns nothing. Its members are private.
typedef struct tl_meter {
    double window;
    double start;
    int64_t newest;
    tl_rate buckets[TL_METER_BUCKETS];
} tl_meter;

// Times are in seconds. A window that is not positive is taken as one second.
tl_meter tl_meter_start(double window, double now);

// Bytes may be fractions, since fields cost bits. A time earlier than the last counts as the last.
void tl_meter_add(tl_meter *meter, double now, double bytes, double messages);

// The mean over the window that ends now, or over the meter's life if that is shorter.
tl_rate tl_meter_read(const tl_meter *meter, double now);

TL_END_API

#endif

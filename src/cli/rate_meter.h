// Turns counts of items into rates, and tells when those have become steady.
//
// Time is cut into spells, and a rate is how fast a count's mean rose from one to the next. The
// mean is weighted towards a spell's middle, so it hardly matters where in a machine's cycle one
// ends.
#ifndef TL_CLI_RATE_METER_H
#define TL_CLI_RATE_METER_H

#include "base/memory.h"

#include <tellus/items.h>

typedef struct tl_gauge {
    tl_item item;
    uint64_t count; // since the start
    double sum;     // of the weighted count at each second of this spell
    double mean;    // over the last spell
    double rate;    // items a second
} tl_gauge;

// The items that enter or leave a factory in one way.
typedef struct tl_flow {
    TL_ARRAY(tl_gauge) gauges;
    bool enters;
} tl_flow;

typedef struct tl_rate_meter {
    TL_ARRAY(tl_flow) flows;
    uint32_t seconds;    // sampled so far
    uint32_t spells;     // that have ended
    uint32_t start, end; // of the present spell
    double weight;       // of its samples together
    double middle;       // of the last spell
} tl_rate_meter;

bool tl_flow_add(tl_flow *flow, tl_item item, uint64_t count); // false when memory runs out

// Of one item; or of all, for item zero.
uint64_t tl_flow_count(const tl_flow *flow, tl_item item);
double tl_flow_rate(const tl_flow *flow, tl_item item);

// Sample at the end of each of its seconds.
void tl_rate_meter_begin_spell(tl_rate_meter *meter, uint32_t seconds);
void tl_rate_meter_sample(tl_rate_meter *meter);

// Brings the rates up to date. They are steady if none has changed, and as much of each item leaves
// as enters, so that no belt, machine or chest is still filling.
bool tl_rate_meter_end_spell(tl_rate_meter *meter);

void tl_rate_meter_free(tl_rate_meter *meter);

#endif

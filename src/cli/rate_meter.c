#include "cli/rate_meter.h"

#include <math.h>

// Two rates are alike if they differ by no more than a share of the greater, and a trickle.
#define SHARE 0.001
#define TRICKLE 0.0002 // items a second

enum {
    FEWEST_SPELLS = 3 // which give two rates to compare
};

bool tl_flow_add(tl_flow *flow, tl_item item, uint64_t count) {
    for (size_t i = 0; i < flow->gauges.count; i++) {
        if (flow->gauges.items[i].item == item) {
            flow->gauges.items[i].count += count;
            return true;
        }
    }
    return count == 0 || TL_PUSH(NULL, &flow->gauges, ((tl_gauge){item, .count = count}));
}

uint64_t tl_flow_count(const tl_flow *flow, tl_item item) {
    uint64_t count = 0;
    for (size_t i = 0; i < flow->gauges.count; i++) {
        count += item == 0 || flow->gauges.items[i].item == item ? flow->gauges.items[i].count : 0;
    }
    return count;
}

double tl_flow_rate(const tl_flow *flow, tl_item item) {
    double rate = 0;
    for (size_t i = 0; i < flow->gauges.count; i++) {
        rate += item == 0 || flow->gauges.items[i].item == item ? flow->gauges.items[i].rate : 0;
    }
    return rate;
}

void tl_rate_meter_begin_spell(tl_rate_meter *meter, uint32_t seconds) {
    meter->start = meter->seconds;
    meter->end = meter->seconds + seconds;
    meter->weight = 0;
}

void tl_rate_meter_sample(tl_rate_meter *meter) {
    double arch = (meter->seconds + 0.5 - meter->start) * (meter->end - 0.5 - meter->seconds);
    double weight = arch * arch;
    for (size_t i = 0; i < meter->flows.count; i++) {
        tl_flow *flow = &meter->flows.items[i];
        for (size_t j = 0; j < flow->gauges.count; j++) {
            flow->gauges.items[j].sum += weight * (double)flow->gauges.items[j].count;
        }
    }
    meter->weight += weight;
    meter->seconds++;
}

static bool are_alike(double a, double b) {
    return fabs(a - b) <= SHARE * fmax(a, b) + TRICKLE;
}

bool tl_rate_meter_end_spell(tl_rate_meter *meter) {
    double middle = (meter->start + meter->end) / 2.0;
    double totals[TL_MAX_ITEM_TYPES + 1][2] = {0}; // leaving, and entering
    bool steady = ++meter->spells >= FEWEST_SPELLS;
    for (size_t i = 0; i < meter->flows.count; i++) {
        tl_flow *flow = &meter->flows.items[i];
        for (size_t j = 0; j < flow->gauges.count; j++) {
            tl_gauge *gauge = &flow->gauges.items[j];
            double mean = gauge->sum / meter->weight;
            double rate = (mean - gauge->mean) / (middle - meter->middle);
            steady &= are_alike(rate, gauge->rate);
            totals[gauge->item][flow->enters] += rate;
            *gauge = (tl_gauge){gauge->item, gauge->count, .mean = mean, .rate = rate};
        }
    }
    for (int item = 1; item <= TL_MAX_ITEM_TYPES; item++) {
        steady &= are_alike(totals[item][0], totals[item][1]);
    }
    meter->middle = middle;
    return steady;
}

void tl_rate_meter_free(tl_rate_meter *meter) {
    for (size_t i = 0; i < meter->flows.count; i++) {
        tl_free(NULL, meter->flows.items[i].gauges.items);
    }
    tl_free(NULL, meter->flows.items);
    *meter = (tl_rate_meter){0};
}

// Between poses and the steps in which they are kept. Every move comes through here.
#include "world/schema.h"

#include "base/error.h"
#include "wire/misses.h"

typedef double pair __attribute__((vector_size(16)));
typedef int64_t pair_mask __attribute__((vector_size(16)));

// Adding this rounds a number of 32 bits, and leaves it in the low half of the sum.
#define ROUNDER 0x1.8p52

// An estimate of 32 bits is out by far less than this.
#define DOUBT 0x1p-12

tl_pose tl_schema_pose(const tl_schema *schema, const int32_t axes[TL_AXES]) {
    int bits = schema->settings.facing_bits;
    return (tl_pose){
        .x = tl_dequantise(schema->scale, axes[TL_X]),
        .y = tl_dequantise(schema->scale, axes[TL_Y]),
        .z = tl_dequantise(schema->scale, axes[TL_Z]),
        .facing = (double)tl_low_bits((uint32_t)axes[TL_FACING], bits) * 360 / (double)TL_BIT(bits),
    };
}

tl_pose_scale tl_pose_scale_of(const tl_schema *schema) {
    double steps = schema->scale.per_unit > 0 ? schema->scale.per_unit : 1 / schema->scale.step;
    double extent = schema->extent;
    double headings = (double)TL_BIT(schema->axes.bits[TL_FACING]);
    tl_pose_scale scale = {.steps = {steps, steps, steps, headings / 360},
                           .most = {extent, extent, extent, headings}};
    tl_quad_store(scale.least, tl_axes_least(schema->axes));
    return scale;
}

// Axis by axis, for a pose that is at the edge of the world or beyond it, has turned in circles, or
// is half way between two steps.
__attribute__((noinline)) static tl_status quantise_slowly(const tl_schema *schema, tl_pose pose,
                                                           int32_t axes[TL_AXES], tl_error *error) {
    const double position[] = {pose.x, pose.y, pose.z};
    for (int axis = TL_X; axis <= TL_Z; axis++) {
        int64_t steps = 0;
        if (!tl_quantise(schema->scale, position[axis], &steps) || steps > schema->extent ||
            steps < -schema->extent) {
            return TL_FAIL(error, TL_RANGE, "%c is %.14g, outside the world's extent of %.14g",
                           "xyz"[axis], position[axis], schema -> settings.extent);
        }
        axes[axis] = (int32_t)steps;
    }
    int bits = schema->settings.facing_bits;
    uint32_t heading = 0;
    if (!tl_quantise_angle(pose.facing, 1U << bits, &heading)) {
        return TL_FAIL(error, TL_RANGE, "facing is %s", isnan(pose.facing) ? "NaN" : "infinite");
    }
    axes[TL_FACING] = tl_wrap(heading, bits);
    return TL_OK;
}

static pair pair_at(const double *numbers) {
    return (pair){numbers[0], numbers[1]};
}

static pair magnitude(pair numbers) {
    return (pair)((pair_mask)numbers & INT64_MAX);
}

// Whether an estimate is within bounds, and so far from a tie that it rounds as tl_quantise would.
static pair_mask is_plain(pair estimate, pair most) {
    pair whole = estimate + ROUNDER - ROUNDER;
    return (pair_mask)(magnitude(estimate) <= most) &
           (pair_mask)(magnitude(estimate - whole) < 0.5 - DOUBT);
}

// The rest of a move waits for this, so it has no division and no conversion.
tl_status tl_schema_quantise(const tl_schema *schema, double x, double y, double z, double facing,
                             int32_t axes[TL_AXES], tl_error *error) {
    const tl_pose_scale *scale = &schema->pose_scale;
    pair flat = (pair){x, y} * pair_at(scale->steps);
    pair rest = (pair){z, facing} * pair_at(scale->steps + 2);
    pair_mask plain =
        is_plain(flat, pair_at(scale->most)) & is_plain(rest, pair_at(scale->most + 2));
    if ((plain[0] & plain[1]) == 0) {
        return quantise_slowly(schema, (tl_pose){x, y, z, facing}, axes, error);
    }
    tl_quad first = (tl_quad)(flat + ROUNDER);
    tl_quad second = (tl_quad)(rest + ROUNDER);
    tl_quad steps = {first[0], first[2], second[0], second[2]};

    // In one piece, as it will be read: or the reader would wait for every earlier write to land.
    tl_quad_store(axes, tl_axes_wrap(steps, tl_quad_load(scale->least)));
    return TL_OK;
}

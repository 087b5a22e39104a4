// Between poses and the steps in which they are kept. Every move comes through here.
#include "world/schema.h"

#include "base/error.h"
#include "wire/quad.h"

typedef double pair __attribute__((vector_size(16)));
typedef int64_t pair_mask __attribute__((vector_size(16)));
typedef int32_t pair_steps __attribute__((vector_size(8)));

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
    double times = schema->scale.per_unit > 0 ? schema->scale.per_unit : 1;
    double over = schema->scale.per_unit > 0 ? 1 : schema->scale.step;
    double extent = schema->extent;
    double headings = (double)TL_BIT(schema->axes.bits[TL_FACING]);
    return (tl_pose_scale){{times, times, times, headings},
                           {over, over, over, 360},
                           {-extent, -extent, -extent, -headings},
                           {extent, extent, extent, headings}};
}

// Axis by axis, for a pose that is at the edge of the world or beyond it, or has turned in circles.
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

// As tl_quantise, with no branch on the fraction, which could not be predicted.
static pair_steps round_pair(pair exact) {
    pair whole = __builtin_convertvector(__builtin_convertvector(exact, pair_steps), pair);
    pair rest = exact - whole;
    pair_mask one = (pair_mask)(pair){1, 1};
    whole += (pair)((pair_mask)(rest >= 0.5) & one) - (pair)((pair_mask)(rest < -0.5) & one);
    return __builtin_convertvector(whole, pair_steps);
}

tl_status tl_schema_quantise(const tl_schema *schema, double x, double y, double z, double facing,
                             int32_t axes[TL_AXES], tl_error *error) {
    const tl_pose_scale *scale = &schema->pose_scale;
    pair flat = (pair){x, y} * pair_at(scale->times) / pair_at(scale->over);
    pair rest = (pair){z, facing} * pair_at(scale->times + 2) / pair_at(scale->over + 2);
    pair_mask ordinary = (pair_mask)(flat >= pair_at(scale->least)) &
                         (pair_mask)(flat <= pair_at(scale->most)) &
                         (pair_mask)(rest >= pair_at(scale->least + 2)) &
                         (pair_mask)(rest <= pair_at(scale->most + 2));
    if ((ordinary[0] & ordinary[1]) == 0) {
        return quantise_slowly(schema, (tl_pose){x, y, z, facing}, axes, error);
    }
    pair_steps flat_steps = round_pair(flat);
    pair_steps rest_steps = round_pair(rest);
    int32_t heading = tl_wrap((uint32_t)rest_steps[1], schema->settings.facing_bits);

    // In one piece, as it will be read: or the reader would wait for every earlier write to land.
    tl_quad_store(axes, (tl_quad){flat_steps[0], flat_steps[1], rest_steps[0], heading});
    return TL_OK;
}

#include "data/filling.h"

#include <math.h>

#include "base/random.h"

enum {
    SPAN = 1 << 16,
    EDGE = 16, /* thinning keeps this many values at each end of an array */
    LESSER_EXTREMES = 32,
    QUIETER = 64, /* times than its range; the square of such a value is still about normal in f16 */
    TIED_VALUES = 16,
};

typedef struct {
    double low, high;
} range;

static double within(range values, double share) {
    return values.low + (values.high - values.low) * share;
}

static range range_of(const gs_case *data, size_t which) {
    const gs_array *array = &data->workload->arrays[which];
    const gs_number_type *type = array_type(data, which);
    if (!(array->high > array->low))
        return type->digits ? (range){-1, 1} : (range){0, 100};
    if (number_is_short_real(type))
        return (range){fmax(array->low, -type->largest), fmin(array->high, type->largest)};
    return (range){array->low, array->high};
}

/* The type's first value past one end of a range, in the direction 1 or -1. */
static double first_past(const gs_number_type *type, double end, double direction) {
    double value = number_rounded(type, end);
    const double step = direction * number_spacing(type, fabs(value)) / 2;
    for (int steps = 1; (value - end) * direction <= 0; steps++)
        value = number_rounded(type, end + steps * step);
    return value;
}

/* In 16 bits, many values would round to an end of their range, or past it. Those between these limits do not. */
static range limits_of(const gs_number_type *type, range whole) {
    if (!number_is_short_real(type))
        return (range){-INFINITY, INFINITY};
    return (range){first_past(type, whole.low, 1), first_past(type, whole.high, -1)};
}

static double limited(range limits, double value) {
    const double raised = value < limits.low ? limits.low : value;
    return raised > limits.high ? limits.high : raised;
}

static range half_of(range whole, bool upper) {
    const double middle = whole.low < 0 && whole.high > 0 ? 0 : within(whole, 0.5);
    return upper ? (range){middle, whole.high} : (range){whole.low, middle};
}

/* The nearest multiple of `step` inside the range, and if possible not zero, so that its loss shows. */
static double short_value(range whole, double step, double value) {
    const double multiple = fabs(value) < step ? copysign(step, value) : step * nearbyint(value / step);
    if (multiple < whole.low)
        return multiple + step;
    return multiple >= whole.high ? multiple - step : multiple;
}

/* A value of eight bits, and a rest of just under half of the eleventh. TF32, f16 and bf16 all drop that rest, so that
 * their errors add up. An f16 has the rest that bf16 drops, and a bf16 the one that f8 drops after four bits. */
static double wide_value(const gs_number_type *type, range whole, range half, double share) {
    const double last_kept_bit = type->digits > 8 ? 0x1p-7 : 0x1p-3;
    const double value = within(half, share), unit = copysign(power_of_two_below(value) * last_kept_bit, value);
    const double units = floor(value / unit);
    const double rest =
        number_is_short_real(type) ? 0.5 - 2 * type->roundoff / last_kept_bit : (1 + value / unit - units) / 32;
    const double wide = unit * (units + rest);
    return wide > whole.low && wide < whole.high ? wide : value;
}

static void put(const gs_case *data, size_t which, uint64_t place, double value) {
    const gs_number_type *type = array_type(data, which);
    const double inside = limited(limits_of(type, range_of(data, which)), value);
    gs_store(type, data->array[which], place, type->digits ? inside : floor(value));
}

static bool holds_zero(range values) {
    return values.low <= 0 && values.high >= 0;
}

/* One of a few values, each at its own place within its part of the range, so that no two have a round ratio. */
static double tied_value(range whole, double value) {
    const double part = floor(TIED_VALUES * (value - whole.low) / (whole.high - whole.low));
    const double level = fmax(0, fmin(part, TIED_VALUES - 1));
    return within(whole, (level + 0.25 + random_fraction(gs_random(0, (uint64_t)level)) / 2) / TIED_VALUES);
}

/* Among small values these two make up much of any sum that has them, also of one that no output shows by itself. */
static void place_large_ends(const gs_case *data, size_t which) {
    const range whole = range_of(data, which);
    const double furthest = whole.high >= -whole.low ? whole.high : whole.low;
    put(data, which, 0, 0.81 * furthest);
    put(data, which, data->shape->count[which] - 1, 0.93 * furthest);
}

/* The places of the turns from 0 to 31 have every lane of a warp, every warp of a block of up to 1024 threads, and
 * every part of the array. They also have every lane where a thread takes 2 or 4 values at once. */
static uint64_t lane_place(uint64_t count, uint64_t turn) {
    const uint64_t block = (uint64_t)WARP_LANES * WARP_LANES, warps = gs_max(1, gs_min(count, block) / WARP_LANES);
    const uint64_t warp = (13 * turn + 5) % WARP_LANES % warps;
    return (count / block * turn / WARP_LANES * block + warp * WARP_LANES + turn) % count;
}

/* Lesser extremes go to edges and seeded places. Each pair of passes then places two values of its own: the range's end
 * on the bulk's side, and either the inner end of that half or the range's far end. A lane's pass has both ends of its
 * half. */
static void place_extremes(const gs_case *data, size_t which) {
    const uint64_t count = data->shape->count[which], key = gs_key(data, GS_MAX_ARRAYS + which);
    const bool upper = pass_is_upper(data->pass);
    const range whole = range_of(data, which), half = half_of(whole, upper);
    for (uint64_t i = 0; i < gs_min(LESSER_EXTREMES, count / 16); i++) {
        const double share = (1 + 3 * random_fraction(gs_random(key + 1, i))) / 32;
        put(data, which, gs_edge_place(count, key, i), within(half, gs_random(~key, i) % 2 ? share : 1 - share));
    }
    const double width = whole.high - whole.low;
    const double spacing = 2 * array_type(data, which)->roundoff * fmax(-whole.low, whole.high);
    const double margin = fmin(fmax(0x1p-21 * width, spacing), width / 128); /* so that no end rounds out of range */
    const double ends[] = {whole.low + margin, whole.high - margin};
    const double inner = within(half, upper ? 1 / 67.0 : 66 / 67.0);
    if (data->pass >= PASS_LANE) {
        const uint64_t turn = (uint64_t)(data->pass - PASS_LANE);
        put(data, which, lane_place(count, (turn + 1) % WARP_LANES), inner);
        put(data, which, lane_place(count, turn), ends[upper]);
        return;
    }
    const uint64_t seeded = gs_random_below(gs_random(key + 2, 0), count), last = count - 1;
    const struct {
        uint64_t end_place, other_place;
        double other;
    } layouts[] = {{last, 0, inner}, {seeded, last, ends[!upper]}, {seeded, gs_random_below(key, count), inner}};
    const int pair = (data->pass - PASS_UPPER) / 2;
    put(data, which, layouts[pair].end_place, ends[upper]);
    put(data, which, layouts[pair].other_place, layouts[pair].other);
}

/* The half of its range from which a pass takes an array's values, if it takes a half. */
static range half_for(const recipe *plan, range whole, bool is_first) {
    if (plan->pass == PASS_NEGATIVE)
        return half_of(whole, !is_first);
    return half_of(whole, plan->pass == PASS_WIDE ? whole.high >= -whole.low : pass_is_upper(plan->pass));
}

/* Turns `length` uniform values from the whole range into those of a pass. */
static void reshape(const recipe *plan, const gs_number_type *type, range whole, range half, double *values,
                    size_t length) {
    const double width = whole.high - whole.low, slope = 0.75 / width;
    /* An array that cannot be thinned gets shorter values. */
    const bool coarse = plan->stride > 1 && (whole.low > 0 || whole.high < 0);
    const double step = ldexp(coarse ? 1 : 0.125, ilogb(width));
    if (plan->pass == PASS_QUIET)
        for (size_t i = 0; i < length; i++)
            values[i] /= QUIETER;
    else if (plan->pass == PASS_TIES)
        for (size_t i = 0; i < length; i++)
            values[i] = tied_value(whole, values[i]);
    else if (plan->way == JUDGE_COARSELY)
        for (size_t i = 0; i < length; i++)
            values[i] = within(half, 0.125 + slope * (values[i] - whole.low));
    else if (type->digits && plan->way == JUDGE_SPARSE)
        for (size_t i = 0; i < length; i++)
            values[i] = wide_value(type, whole, half, 0.125 + slope * (values[i] - whole.low));
    else if (type->digits)
        for (size_t i = 0; i < length; i++)
            values[i] = short_value(whole, step, values[i]);
}

/* How one array of a pass is filled. */
typedef struct {
    const recipe *plan;
    const gs_number_type *type;
    gs_series from;
    range whole, limits;
    range half;
    bool spread, reshaped;
    uint64_t count, stride;
} filling;

/* Zeroes all but every `stride`th value, and those at the array's ends. */
static void thin(const filling *array, uint64_t begin, size_t length, double *values) {
    uint64_t next_kept = gs_divide_up(begin, array->stride) * array->stride;
    for (uint64_t at = begin; at < begin + length; at++) {
        if (at == next_kept)
            next_kept += array->stride;
        else if (at >= EDGE && at + EDGE < array->count)
            values[at - begin] = 0;
    }
}

GS_VECTOR_CLONES static void draw_block(const filling *array, uint64_t begin, size_t length, double *values) {
    const range whole = array->whole, limits = array->limits;
    gs_draw(&array->from, begin, length, values);
    if (array->spread)
        for (size_t i = 0; i < length; i++)
            values[i] = whole.low + (whole.high - whole.low) * (values[i] + 1) / 2;
    if (array->reshaped)
        reshape(array->plan, array->type, whole, array->half, values, length);
    if (isfinite(limits.low))
        for (size_t i = 0; i < length; i++)
            values[i] = limited(limits, values[i]);
    if (array->stride > 1)
        thin(array, begin, length, values);
    if (!array->type->digits)
        for (size_t i = 0; i < length; i++)
            values[i] = floor(values[i]);
}

/* Whether the pass changes an array's uniform values. */
static bool is_reshaped(const recipe *plan, bool real, range whole) {
    if (plan->pass == PASS_QUIET)
        return real && holds_zero(whole);
    if (plan->pass == PASS_TIES)
        return real;
    return plan->pass != GS_TIMED_DATA && plan->way != JUDGE_DECLARED;
}

/* Integers from a table stay in every pass, since they may be indices that no range describes. */
static filling filling_for(const gs_case *typed, const recipe *plan, size_t which, const gs_table *input) {
    const gs_array *declared = &typed->workload->arrays[which];
    const gs_number_type *type = array_type(typed, which);
    const bool timed = plan->pass == GS_TIMED_DATA, real = type->digits > 0;
    filling array = {plan,
                     type,
                     gs_pattern_series(typed, which),
                     range_of(typed, which),
                     .limits = {-INFINITY, INFINITY},
                     .count = typed->shape->count[which]};
    if (input && (timed || !real))
        array.from = gs_table_series(typed, input->values, 1);
    else if (plan->way == JUDGE_DECLARED && real)
        array.from = gs_random_series(typed, which, GS_SMALL, 2);
    /* Values of 16 bits are rounded once, as they are stored, and so use all the bits that they have in their range. */
    if (number_is_short_real(type))
        array.from.precision = GS_F64;
    if (array.from.kind != GS_UNIFORM)
        return array;
    array.spread = declared->high > declared->low || !real;
    array.reshaped = is_reshaped(plan, real, array.whole);
    if (typed->pattern != GS_DATA_HUGE && typed->pattern != GS_DATA_TINY)
        array.limits = limits_of(type, array.whole);
    /* The lower end may itself be a short value. */
    if (plan->way == JUDGE_SHORT && number_rounded(type, array.whole.low) == array.whole.low)
        array.limits.low = fmin(array.limits.low, array.whole.low);
    return array;
}

/* The first array of real values that is filled. */
static bool is_first_real_input(const gs_case *data, size_t which) {
    for (size_t i = 0; i < which; i++)
        if (role_is_filled(data->workload->arrays[i].role) && array_type(data, i)->digits)
            return false;
    return array_type(data, which)->digits > 0;
}

static void fill_array(const gs_case *data, const recipe *plan, size_t which, const gs_table *input, uint64_t stride) {
    gs_case typed = *data;
    typed.precision = number_precision(array_type(data, which));
    typed.pattern = plan->pass == GS_TIMED_DATA ? data->pattern : GS_DATA_UNIFORM;
    typed.pass = plan->pass;
    filling array = filling_for(&typed, plan, which, input);
    array.stride = stride;
    array.half = half_for(plan, array.whole, is_first_real_input(data, which));
    const uint64_t count = array.count;
    const uint64_t shift =
        input && array.type->digits && plan->second ? input->columns % count + (input->rows == 1) : 0;
#pragma omp parallel for schedule(static) if (count > SPAN)
    for (uint64_t begin = 0; begin < count; begin += GS_BLOCK) {
        double values[GS_BLOCK];
        const size_t length = gs_min(GS_BLOCK, count - begin);
        draw_block(&array, begin, length, values);
        /* A block that has moved may wrap around the array's end. */
        const uint64_t place = (begin + shift) % count, before_end = gs_min(length, count - place);
        numbers_store(array.type, data->array[which], place, before_end, values);
        numbers_store(array.type, data->array[which], 0, length - before_end, values + before_end);
    }
    const bool has_extremes = plan->pass >= PASS_LANE || (plan->pass >= PASS_UPPER && plan->pass < PASS_WIDE);
    if (array.reshaped && has_extremes)
        place_extremes(&typed, which);
    if (array.reshaped && plan->pass == PASS_QUIET)
        place_large_ends(&typed, which);
}

static bool may_hold_zeros(const gs_case *data, size_t which) {
    const bool in_range = holds_zero(range_of(data, which)) && (data->workload->patterns & GS_PATTERN(GS_DATA_ZEROS));
    return array_type(data, which)->digits && (data->shape->exact_passes || in_range);
}

uint64_t fill_arrays(const gs_case *data, const recipe *plan) {
    const gs_workload *workload = data->workload;
    size_t thinned = 0, filled = 0;
    for (size_t i = 0; workload->arrays[i].name; i++) {
        if (!role_is_filled(workload->arrays[i].role))
            continue;
        const bool is_thin = thinned < plan->thinned && may_hold_zeros(data, i);
        thinned += is_thin;
        fill_array(data, plan, i, filled < data->table_count ? &data->tables[filled] : NULL,
                   is_thin ? plan->stride : 1);
        filled++;
    }
    return workload->fill ? workload->fill(data) : 1;
}

#include "data/case.h"

#include <inttypes.h>
#include <math.h>

/* Leaves room to add arrays and guard zones without overflow. */
static const uint64_t largest_array = UINT64_C(1) << 60;

bench_case case_of(const gs_workload *workload) {
    bench_case spec = {.workload = workload, .precision = GS_F64, .seed = 1};
    for (size_t i = 0; i < workload->axis_count; i++)
        spec.size[i] = GS_AXIS_UNSET;
    return spec;
}

gs_case case_view(const bench_case *spec, const inputs *tables) {
    gs_case view = {.workload = spec->workload,
                    .precision = spec->precision,
                    .pattern = spec->data,
                    .seed = spec->seed,
                    .variant = spec->variant,
                    .pass = GS_TIMED_DATA};
    memcpy(view.size, spec->size, sizeof view.size);
    /* A case is also described before it has its kernel. */
    static const gs_launch usual = {.block = {256, 1, 1}, .tile = {256, 1, 1}};
    if (spec->workload->sees_launch)
        view.launch = spec->launch.block[0] ? spec->launch : usual;
    if (tables && spec->data == GS_DATA_INPUT) {
        view.tables = tables->tables;
        view.table_count = tables->count;
    }
    return view;
}

gs_shape workload_shape(const gs_case *data) {
    const gs_scalar *scalars = data->workload->scalars;
    gs_shape shape = {0};
    for (size_t i = 0; scalars[i].name; i++) {
        int axis = workload_axis(data->workload, scalars[i].name);
        shape.scalar[i] = axis < 0 ? scalars[i].value : (double)data->size[axis];
    }
    data->workload->shape(data, &shape);
    for (size_t i = 0; scalars[i].name; i++) {
        const gs_number_type *type = gs_type_of(scalars[i].type, data->precision);
        /* One that does not fit stays as it is, for the launch to refuse. */
        if (number_fits(type, shape.scalar[i]))
            shape.scalar[i] = number_rounded(type, shape.scalar[i]);
    }
    shape.length = gs_max(shape.length, 1);
    shape.granule = gs_max(shape.granule, 1);
    return shape;
}

case_layout case_layout_of(const bench_case *spec) {
    gs_case view = case_view(spec, NULL);
    case_layout layout = {.shape = workload_shape(&view)};
    for (const gs_array *array = spec->workload->arrays; array->name; array++, layout.count++) {
        const gs_number_type *type = gs_type_of(array->type, spec->precision);
        layout.arrays[layout.count] = (array_shape){.name = array->name,
                                                    .bytes = gs_product(layout.shape.count[layout.count], type->bytes),
                                                    .element_bytes = type->bytes,
                                                    .real = type->digits > 0,
                                                    .role = array->role};
        if (array->role == GS_OUTPUT || array->role == GS_SCRATCH)
            layout.arrays[layout.count].poison = array->finite_poison ? GS_POISON_FINITE : GS_POISON_NAN;
    }
    return layout;
}

static bool is_derived(const bench_case *spec, size_t position) {
    if (spec->workload->axes[position].fallback != GS_AXIS_UNSET)
        return false;
    gs_case view = case_view(spec, NULL);
    view.size[position] = GS_AXIS_UNSET;
    return spec->workload->complete(&view, &(gs_error){0}) && view.size[position] == spec->size[position];
}

static case_layout layout_scaled(bench_case spec, int axis, uint64_t factor) {
    spec.size[axis] *= factor;
    return case_layout_of(&spec);
}

/* The first axis whose size is the length, and still is when doubled. */
static int length_axis_of(const bench_case *spec) {
    for (int i = 0; i < (int)spec->workload->axis_count; i++)
        if (spec->workload->axes[i].kind == GS_AXIS_COUNT && spec->size[i] == spec->length &&
            layout_scaled(*spec, i, 2).shape.length == 2 * spec->length)
            return i;
    return 0;
}

/* Compares the arrays at once, twice and three times the size. */
static void describe_growth(bench_case *spec, const case_layout *once) {
    int axis = case_growth_axis(spec);
    spec->growth = spec->array_growth = 0;
    if (spec->workload->axes[axis].kind != GS_AXIS_COUNT || spec->size[axis] > UINT64_MAX / 4)
        return;
    const case_layout twice = layout_scaled(*spec, axis, 2), thrice = layout_scaled(*spec, axis, 3);
    for (size_t i = 0; i < once->count; i++) {
        uint64_t step = twice.arrays[i].bytes - once->arrays[i].bytes;
        if (thrice.arrays[i].bytes - twice.arrays[i].bytes != step) {
            spec->growth = spec->array_growth = 0;
            return;
        }
        double growth = (double)step / (double)spec->size[axis];
        spec->growth += growth;
        spec->array_growth = growth > spec->array_growth ? growth : spec->array_growth;
    }
}

void case_describe(bench_case *spec) {
    case_layout layout = case_layout_of(spec);
    spec->work = layout.shape.work;
    spec->flop = layout.shape.flop;
    spec->length = layout.shape.length;
    spec->bytes = spec->derived = spec->defaults = 0;
    for (size_t i = 0; i < layout.count; i++)
        spec->bytes += layout.arrays[i].bytes;
    for (size_t i = 0; i < spec->workload->axis_count; i++) {
        const gs_axis *axis = &spec->workload->axes[i];
        spec->derived |= (unsigned)is_derived(spec, i) << i;
        spec->defaults |= (unsigned)(axis->kind != GS_AXIS_COUNT && spec->size[i] == axis->fallback) << i;
    }
    /* These try other sizes, at which a user's code may crash. A worker runs it unprotected, and needs neither. */
    const own_workload *own = own_workload_of(spec->workload);
    if (own && !own->file[0])
        return;
    spec->length_axis = length_axis_of(spec);
    describe_growth(spec, &layout);
}

bool gs_fit_axis(uint64_t *size, const char *name, uint64_t available, gs_error *error) {
    if (*size == GS_AXIS_UNSET)
        *size = available;
    return *size <= available ||
           GS_REFUSE(error, "%s=%" PRIu64 " is more than the input's %" PRIu64, name, *size, available);
}

/* The reference is made from the rounded inputs, so it would agree with any kernel on infinities, or on zeros alone. */
static bool inputs_fit_f32(const gs_case *data, const inputs *tables, failure *error) {
    const gs_array *arrays = data->workload->arrays;
    unsigned input = 0;
    for (size_t i = 0; arrays[i].name && input < tables->count; i++) {
        if (!role_is_filled(arrays[i].role))
            continue;
        const double largest = tables->largest[input++], rounded = number_rounded(gs_real_of(GS_F32), largest);
        const bool is_lost = isinf(rounded) || (rounded == 0 && largest > 0);
        if (is_lost && array_type(data, i) == gs_real_of(GS_F32))
            return FAIL(error,
                        "the largest value of input %u is %g in size, which is outside the range of f32; give "
                        "--precision f64, or scale the data",
                        input, largest);
    }
    return true;
}

bool case_complete(bench_case *spec, const inputs *tables, failure *error) {
    const gs_workload *workload = spec->workload;
    if (!(workload->patterns & GS_PATTERN(spec->data)))
        return spec->data == GS_DATA_INPUT
                   ? FAIL(error, "%s takes no --input", workload->name)
                   : FAIL(error, "%s has no data pattern '%s'", workload->name, pattern_names[spec->data]);
    gs_case view = case_view(spec, tables);
    gs_error refusal = {0};
    if (workload->complete && !workload->complete(&view, &refusal))
        return FAIL(error, "%s: %s", workload->name, refusal.message);
    for (size_t i = 0; i < workload->axis_count; i++)
        spec->size[i] = view.size[i] == GS_AXIS_UNSET ? workload->axes[i].fallback : view.size[i];
    case_describe(spec);
    case_layout layout = case_layout_of(spec);
    for (size_t i = 0; i < layout.count; i++)
        if (layout.arrays[i].bytes > largest_array)
            return FAIL(error, "%s %s: the size overflows: one array would need more than 2^60 bytes", workload->name,
                        case_size_label(spec, -1).text);
    return spec->data != GS_DATA_INPUT || !tables || inputs_fit_f32(&view, tables, error);
}

bool case_bind(bench_case *spec, failure *error) {
    const bench_case stored = *spec;
    const char *name = stored.workload->name;
    const gs_workload *workload = text_equal(name, copy_workload.name) ? &copy_workload : workload_named(name, error);
    if (!workload)
        return false;
    const int precisions = own_workload_of(workload) ? PRECISION_COUNT : BUILT_IN_PRECISIONS;
    if ((int)spec->precision >= precisions || spec->data > GS_DATA_INPUT ||
        stored.workload->axis_count > workload->axis_count)
        return FAIL(error, "this gpusweep cannot run %s: it lacks the number type, the data pattern or an axis",
                    case_label(spec).text);
    for (size_t i = 0; i < workload->axis_count; i++) {
        const gs_axis *axis = &workload->axes[i];
        int position = workload_axis(stored.workload, axis->name);
        bool valid = position >= 0 && stored.workload->axes[position].kind == axis->kind;
        uint64_t value = valid ? stored.size[position] : 0;
        if (valid && axis->kind == GS_AXIS_CHOICE)
            value = (uint64_t)text_find(axis->choices, stored.workload->axes[position].choices[value]);
        if (!valid || (axis->kind == GS_AXIS_COUNT ? value == 0 : value > GS_SHARE_WHOLE))
            return FAIL(error, "\"params\" has no valid \"%s\"", axis->name);
        spec->size[i] = value;
    }
    spec->workload = workload;
    case_describe(spec);
    return true;
}

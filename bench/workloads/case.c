#include "workloads/case.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/fields.h"

/* Leaves room to add arrays and guard zones without overflow. */
static const uint64_t largest_array = UINT64_C(1) << 60;

bench_case case_of(const workload *kind) {
    bench_case one = {.workload = kind, .precision = GS_F64, .seed = 1};
    for (size_t i = 0; i < kind->axis_count; i++)
        one.size[i] = AXIS_UNSET;
    return one;
}

bool case_fit_axis(bench_case *one, int position, uint64_t available, failure *why) {
    if (one->size[position] == AXIS_UNSET)
        one->size[position] = available;
    return one->size[position] <= available || FAIL(why, "%s=%" PRIu64 " is more than the input's %" PRIu64,
                                                    one->workload->axes[position].name, one->size[position], available);
}

bool case_complete(bench_case *one, const inputs *given, failure *why) {
    const workload *kind = one->workload;
    if (!(kind->patterns & PATTERN(one->data)))
        return one->data == DATA_INPUT ? FAIL(why, "%s takes no --input", kind->name)
                                       : FAIL(why, "%s has no data pattern '%s'", kind->name, pattern_names[one->data]);
    if (kind->complete && !kind->complete(one, one->data == DATA_INPUT ? given : NULL, why))
        return failure_at(why, "%s", kind->name);
    for (size_t i = 0; i < kind->axis_count; i++)
        if (one->size[i] == AXIS_UNSET)
            one->size[i] = kind->axes[i].fallback;
    case_shape shape = kind->shape(one);
    for (size_t i = 0; i < shape.array_count; i++)
        if (shape.arrays[i].bytes > largest_array)
            return FAIL(why, "%s %s: the size overflows: one array would need more than 2^60 bytes", kind->name,
                        case_size_label(one, -1).text);
    return true;
}

bool case_calls_library(const bench_case *one) {
    return text_equal(one->variant, "library") || text_equal(one->variant, "gemm");
}

bool case_is_users(const bench_case *one) {
    return text_equal(one->variant, USER_VARIANT);
}

double case_work(const bench_case *one) {
    return one->workload->shape(one).work;
}

uint64_t case_bytes(const bench_case *one) {
    case_shape shape = one->workload->shape(one);
    uint64_t total = 0;
    for (size_t i = 0; i < shape.array_count; i++)
        total += shape.arrays[i].bytes;
    return total;
}

bool case_axis_is_derived(const bench_case *one, size_t position) {
    if (one->workload->axes[position].fallback != AXIS_UNSET)
        return false;
    bench_case unset = *one;
    unset.size[position] = AXIS_UNSET;
    failure why;
    return one->workload->complete(&unset, NULL, &why) && unset.size[position] == one->size[position];
}

bool case_same_data(const bench_case *a, const bench_case *b) {
    return a->workload == b->workload && a->precision == b->precision && a->data == b->data && a->seed == b->seed &&
           memcmp(a->size, b->size, sizeof a->size) == 0;
}

bool case_equal(const bench_case *a, const bench_case *b) {
    return case_same_data(a, b) && text_equal(a->variant, b->variant);
}

label axis_value_label(const axis *which, uint64_t value) {
    label result = label_count(value);
    if (which->kind == AXIS_SHARE)
        FORMAT(result.text, "%.9g", (double)value / (double)SHARE_WHOLE);
    else if (which->kind == AXIS_CHOICE)
        FORMAT(result.text, "%s", which->choices[value]);
    return result;
}

label case_size_label(const bench_case *one, int except) {
    label result = {""};
    for (size_t i = 0; i < one->workload->axis_count; i++) {
        const axis *which = &one->workload->axes[i];
        if ((int)i == except || (which->kind != AXIS_COUNT && one->size[i] == which->fallback) ||
            case_axis_is_derived(one, i))
            continue;
        APPEND(result.text, "%s%s=%s", result.text[0] ? " " : "", which->name,
               axis_value_label(which, one->size[i]).text);
    }
    if (one->data != DATA_UNIFORM)
        APPEND(result.text, "%sdata=%s", result.text[0] ? " " : "", pattern_names[one->data]);
    return result;
}

label case_label(const bench_case *one) {
    label result;
    FORMAT(result.text, "%s %s %s %s", one->workload->name, one->variant, precision_names[one->precision],
           case_size_label(one, -1).text);
    return result;
}

static const field case_fields[] = {
    FIELD(bench_case, variant, FIELD_TEXT),
    FIELD_OF_CHOICES(bench_case, precision, precision_names),
    FIELD_OF_CHOICES(bench_case, data, pattern_names),
    FIELD(bench_case, seed, FIELD_U64),
    FIELDS_END,
};

void case_to_json(const bench_case *one, json_t *object) {
    json_t *params = json_object();
    for (size_t i = 0; i < one->workload->axis_count; i++) {
        const axis *which = &one->workload->axes[i];
        json_object_set_new(params, which->name,
                            which->kind == AXIS_COUNT   ? json_integer((json_int_t)one->size[i])
                            : which->kind == AXIS_SHARE ? json_real((double)one->size[i] / (double)SHARE_WHOLE)
                                                        : json_string(which->choices[one->size[i]]));
    }
    json_object_set_new(object, "workload", json_string(one->workload->name));
    json_object_update_new(object, fields_to_json(case_fields, one));
    json_object_set_new(object, "params", params);
}

static bool axis_from_json(const axis *which, const json_t *value, uint64_t *size) {
    if (which->kind == AXIS_COUNT) {
        *size = (uint64_t)json_integer_value(value);
        return json_integer_value(value) > 0;
    }
    if (which->kind == AXIS_CHOICE) {
        int choice = text_find(which->choices, json_string_value(value));
        *size = (uint64_t)choice;
        return choice >= 0;
    }
    double share = json_number_value(value);
    if (!json_is_number(value) || share < 0 || share > 1)
        return false;
    *size = (uint64_t)llround(share * (double)SHARE_WHOLE);
    return true;
}

bool case_from_json(const json_t *object, bench_case *one, failure *why) {
    const char *name = json_text_at(object, "workload");
    const workload *kind = text_equal(name, copy_workload.name) ? &copy_workload : workload_named(name, why);
    if (!kind)
        return false;
    *one = case_of(kind);
    const json_t *params = json_object_get(object, "params");
    for (size_t i = 0; i < kind->axis_count; i++)
        if (!axis_from_json(&kind->axes[i], json_object_get(params, kind->axes[i].name), &one->size[i]))
            return FAIL(why, "\"params\" has no valid \"%s\"", kind->axes[i].name);
    return fields_from_json(case_fields, object, one, why);
}

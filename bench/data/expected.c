/* Making a reference. */
#include "data/expected.h"

#include <fenv.h>
#include <math.h>
#include <stdlib.h>

#include "base/host.h"
#include "data/bounds.h"
#include "data/check.h"
#include "data/chosen.h"
#include "data/data_set.h"
#include "data/watch.h"

enum {
    SPAN = 1 << 16,
    FEW_OUTPUTS = 64,
    MARGIN = 512, /* doubles on each side of those that `expect` sees */
    PARTS = 256,  /* calls of `expect`, among which chosen outputs are shared */
};

/* A reference has the values of each array that is checked. The other arrays' stand in a second block for as long as
 * `expect` runs. Pages that it leaves untouched take no memory. This gives the doubles that a block takes; with a NULL
 * block, only that. */
static uint64_t lay_out(const gs_case *data, const expectation *head, bool checked, double *block, gs_values *values) {
    const bool notes_terms = checked && head->way != JUDGE_TIMED && head->way < JUDGE_COARSELY;
    const bool has_places = checked && chooses_outputs(data);
    const uint64_t lists = notes_terms ? 6 : 4;
    uint64_t used = gs_divide_up(sizeof(expectation), sizeof(double));
    for (size_t i = 0; data->workload->arrays[i].name; i++) {
        const uint64_t count = head->arrays[i].count;
        if (role_is_checked(data->workload->arrays[i].role) != checked)
            continue;
        if (block) {
            double *at = block + used + MARGIN, *sums = at + count + MARGIN;
            values[i] = (gs_values){at, count, .magnitude = sums, sums + count, sums + 2 * count};
            values[i].notes = notes_terms ? (gs_term_notes *)(sums + 3 * count) : NULL;
            values[i].place = has_places ? (uint64_t *)(sums + (lists - 1) * count) : NULL;
            values[i].ulp = head->arrays[i].ulp;
            values[i].absolute = head->arrays[i].absolute;
            values[i].sum_type = head->arrays[i].sum_type;
        }
        used += (lists + has_places) * count + 2 * (uint64_t)MARGIN;
    }
    return used;
}

checked_array checked_array_at(const gs_case *data, const expectation *reference, size_t position) {
    gs_values values[GS_MAX_ARRAYS] = {{0}};
    lay_out(data, reference, true, (double *)reference, values);
    checked_array array = {data, reference, values[position], array_type(data, position), .position = position};
    array.sum = gs_type_of(reference->arrays[position].sum_type, data->precision);
    for (size_t i = 0; i < position; i++)
        array.first_index += values[i].count ? data->shape->count[i] : 0;
    return array;
}

/* ---- Calling `expect` ---- */

/* Gives the size of the largest finite value. */
static double load_values(const gs_number_type *type, const void *array, const gs_values *values) {
    double largest = 0;
#pragma omp parallel for schedule(static) reduction(max : largest) if (values->count > SPAN)
    for (uint64_t begin = 0; begin < values->count; begin += GS_BLOCK) {
        const uint64_t end = gs_min(values->count, begin + GS_BLOCK);
        if (values->place)
            for (uint64_t i = begin; i < end; i++)
                values->at[i] = gs_load(type, array, values->place[i]);
        else
            numbers_load(type, array, begin, end - begin, values->at + begin);
#pragma omp simd reduction(max : largest)
        for (uint64_t i = begin; i < end; i++) {
            const double size = fabs(values->at[i]) < INFINITY ? fabs(values->at[i]) : 0;
            largest = size > largest ? size : largest;
        }
    }
    return largest;
}

/* Narrows an array with chosen outputs to its share in one of `parts` calls. */
static gs_values part_of(gs_values values, uint64_t part, uint64_t parts) {
    if (!values.place)
        return values;
    const uint64_t begin = values.count * part / parts;
    values.count = values.count * (part + 1) / parts - begin;
    values.at += begin;
    values.magnitude += begin;
    values.terms += begin;
    values.carry += begin;
    values.place += begin;
    if (values.notes)
        values.notes += begin;
    return values;
}

/* Takes over what one call of `expect` has said about an array. Of several calls, the widest bound counts. */
static void take_bounds(const gs_case *data, size_t which, const gs_values *values, expectation *reference) {
    const gs_number_type *type = array_type(data, which);
    reference->arrays[which].ulp = fmax(reference->arrays[which].ulp, values->ulp);
    reference->arrays[which].absolute = fmax(reference->arrays[which].absolute, values->absolute);
    if (!type->digits || values->sum_type == usual_sum_type(data->workload->arrays[which].type, data->precision))
        return;
    if ((unsigned)values->sum_type < TYPE_COUNT && gs_type_of(values->sum_type, data->precision)->digits)
        reference->arrays[which].sum_type = values->sum_type;
    else
        reference->refusal = "`expect` sets a `sum_type` that is no floating type";
}

static void call_for_part(const gs_case *data, const gs_values *whole, uint64_t part, uint64_t parts,
                          expectation *reference) {
    gs_values values[GS_MAX_ARRAYS];
    for (size_t i = 0; i < GS_MAX_ARRAYS; i++)
        values[i] = part_of(whole[i], part, parts);
    fenv_t environment;
    (void)feholdexcept(&environment);
    data->workload->expect(data, values);
    const bool has_rounded = fetestexcept(FE_INEXACT);
    (void)fesetenv(&environment);
#pragma omp critical(expectation)
    for (size_t i = 0; data->workload->arrays[i].name; i++) {
        take_bounds(data, i, &values[i], reference);
        reference->rounded |= (unsigned)(has_rounded && array_type(data, i)->digits) << i;
    }
}

static void call_expect(const gs_case *data, const gs_values *values, expectation *reference) {
    static const char zeros[MARGIN * sizeof(double)];
    const gs_array *arrays = data->workload->arrays;
    for (size_t i = 0; arrays[i].name; i++) {
        const gs_number_type *type = array_type(data, i);
        const double largest = role_is_filled(arrays[i].role) ? load_values(type, data->array[i], &values[i]) : 0;
        reference->input_size = fmax(reference->input_size, type->digits ? largest : 0);
    }
    reference_watch watch;
    watch_begin(&watch, data->workload, values);
    if (chooses_outputs(data)) {
#pragma omp parallel for schedule(dynamic)
        for (uint64_t part = 0; part < PARTS; part++)
            call_for_part(data, values, part, PARTS, reference);
    } else {
        call_for_part(data, values, 0, 1, reference);
    }
    watch_end(&watch);
    for (size_t i = 0; arrays[i].name; i++) {
        const void *before = values[i].at - MARGIN, *after = values[i].at + values[i].count;
        if (memcmp(before, zeros, sizeof zeros) != 0 || memcmp(after, zeros, sizeof zeros) != 0) {
            notice("gpusweep: %s: expect wrote outside the array %s", data->workload->name, arrays[i].name);
            abort(); /* the heap is spoilt; the supervisor reports the worker's end */
        }
    }
}

/* ---- What the values say of their data ---- */

static void survey_sum(const checked_array *array, uint64_t i, expectation *reference) {
    if (array->values.terms[i] > reference->most_terms)
        reference->most_terms = array->values.terms[i];
    const double load = array->values.notes ? output_load(array, i) : INFINITY;
    reference->exact &= load <= 1;
    if (load > reference->overload && isfinite(load))
        reference->overload = load;
    if (array->values.notes && array->values.notes[i].nonzero > reference->most_nonzero_terms)
        reference->most_nonzero_terms = array->values.notes[i].nonzero;
}

static void survey_sizes(const checked_array *array, expectation *reference) {
    double size = 0, magnitude = 0;
    for (uint64_t i = 0; i < array->values.count; i++) {
        size = fmax(size, fabs(array->values.at[i]));
        magnitude = fmax(magnitude, array->values.magnitude[i]);
    }
    reference->arrays[array->position].largest_size = size;
    reference->arrays[array->position].largest_magnitude = magnitude;
}

static void survey(const checked_array *array, expectation *reference) {
    const unsigned bit = 1U << array->position;
    const gs_values *values = &array->values;
    for (uint64_t i = 0; i < values->count; i++) {
        reference->undefined += !output_is_defined(array, i);
        if (output_terms(array, i) > 0)
            survey_sum(array, i, reference);
        if (output_terms(array, i) > 0 || number_rounded(array->type, values->at[i]) != values->at[i])
            reference->rounded |= array->type->digits ? bit : 0;
        if (!array->type->digits && fabs(values->at[i]) >= 0x1p53)
            reference->refusal = "`expect` gives an integer of 2^53 or more, which a double does not hold exactly; "
                                 "compare such outputs in `check`";
    }
    if (reference->sampled || reference->way == JUDGE_BY_LARGEST)
        survey_sizes(array, reference);
    reference->outputs += values->count;
    reference->has_few_sums |= values->count && values->count <= FEW_OUTPUTS && output_terms(array, 0) > 0;
    if (values->count && output_terms(array, 0) == 0) {
        reference->selects |= values->count <= FEW_OUTPUTS;
        reference->may_hide_sums |= array->type->digits && !outputs_must_be_equal(array);
        reference->may_pick_places |= !array->type->digits && reference->input_size > 0;
    }
    reference->exact &= reference->way < JUDGE_COARSELY || outputs_must_be_equal(array);
    const bool in_place = array->data->workload->arrays[array->position].role == GS_IN_PLACE;
    const void *initial = array->data->array[array->position];
    for (uint64_t i = 0; i < values->count && !(reference->revealing & bit); i++) {
        const double idle = in_place ? gs_load(array->type, initial, output_place(array, i)) : 0;
        if (isnan(values->at[i]) || number_rounded(array->type, values->at[i]) == idle)
            continue;
        reference->moved |= bit;
        reference->revealing |= output_flaw(array, i, idle) != GS_FLAW_NONE ? bit : 0;
    }
}

/* ---- The whole ---- */

/* Gives a reference that starts as `head` and has the values of `expect`, or NULL without memory. */
static expectation *make_values(const gs_case *data, const expectation *head, uint64_t *const *places) {
    gs_values values[GS_MAX_ARRAYS] = {{0}};
    const uint64_t kept = lay_out(data, head, true, NULL, NULL), others = lay_out(data, head, false, NULL, NULL);
    if ((kept + others / 4) * sizeof(double) >= host_memory_available())
        return NULL;
    double *block = large_zeros(kept * sizeof *block), *temporary = large_zeros(others * sizeof *block);
    if (!block || !temporary) {
        free(block);
        free(temporary);
        return NULL;
    }
    expectation *reference = (expectation *)block;
    *reference = *head;
    lay_out(data, head, true, block, values);
    lay_out(data, head, false, temporary, values);
    for (size_t i = 0; i < GS_MAX_ARRAYS; i++)
        if (places[i] && values[i].place)
            memcpy((uint64_t *)values[i].place, places[i], values[i].count * sizeof *places[i]);
    call_expect(data, values, reference);
    free(temporary);
    return reference;
}

expectation *expectation_make(const gs_case *data, judging way) {
    const gs_array *arrays = data->workload->arrays;
    expectation head = {.way = way, .exact = true};
    uint64_t *places[GS_MAX_ARRAYS] = {NULL};
    bool has_memory = true;
    for (size_t i = 0; arrays[i].name; i++) {
        head.arrays[i].count = data->shape->count[i];
        head.arrays[i].sum_type = usual_sum_type(arrays[i].type, data->precision);
        if (!chooses_outputs(data) || !role_is_checked(arrays[i].role))
            continue;
        places[i] = choose_outputs(data, i, &head.arrays[i].count);
        has_memory &= places[i] != NULL;
        head.sampled |= head.arrays[i].count < data->shape->count[i];
    }
    expectation *reference = has_memory ? make_values(data, &head, places) : NULL;
    for (size_t i = 0; arrays[i].name; i++)
        free(places[i]);
    if (!reference)
        return NULL;
    for (size_t i = 0; arrays[i].name; i++) {
        const checked_array array = checked_array_at(data, reference, i);
        survey(&array, reference);
    }
    if (!reference->moved && reference->undefined == reference->outputs)
        reference->refusal = "`expect` gives only NaN, so nothing can be "
                             "compared; give the inputs a range with .low and .high";
    return reference;
}

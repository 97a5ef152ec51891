#include "workloads/finding.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "base/text.h"

enum { MAX_SPANS = 256 };

precision_limits limits_of(gs_precision precision) {
    if (precision == GS_F64)
        return (precision_limits){DBL_EPSILON / 2, DBL_MAX, DBL_MIN, DBL_MANT_DIG};
    return (precision_limits){FLT_EPSILON / 2, FLT_MAX, FLT_MIN, FLT_MANT_DIG};
}

double sum_bound(sum_rule rule, double terms) {
    double independent = 8 + 2 * sqrt(terms);
    double roundings = rule.real_data ? fmax(independent, fmin(4 * independent, terms)) : independent;
    return roundings * limits_of(rule.precision).roundoff;
}

double sum_worst_case(gs_precision precision, double terms) {
    return terms * limits_of(precision).roundoff;
}

static void keep_first(finding *result, flaw kind, uint64_t index, double expected, double found) {
    if (result->flaw != FLAW_NONE && (flaw_is_fault(result->flaw) || !flaw_is_fault(kind)))
        return;
    result->flaw = kind;
    result->index = index;
    result->expected = expected;
    result->found = found;
}

void finding_add(finding *result, flaw kind, uint64_t index, double expected, double found) {
    result->bad++;
    keep_first(result, kind, index, expected, found);
}

void finding_add_ratio(finding *result, double error, double bound) {
    if (error != 0)
        result->error_ratio = fmax(result->error_ratio, isnan(error / bound) ? INFINITY : error / bound);
}

static flaw sum_flaw(gs_precision precision, double found, double expected, double magnitude, double terms) {
    precision_limits limits = limits_of(precision);
    double error = fabs(found - expected), worst = sum_worst_case(precision, terms) * magnitude;
    if (terms > 0 && !isfinite(found) && !isnan(expected) && magnitude + worst > limits.largest)
        return FLAW_RANGE;
    if (isnan(found))
        return FLAW_NAN;
    if (error <= worst)
        return FLAW_ROUNDING;
    /* Each term can lose the smallest normal number to underflow; terms that are all zero lose nothing. */
    return magnitude > 0 && error <= worst + terms * limits.smallest_normal ? FLAW_RANGE : FLAW_VALUE;
}

void judge_sum(finding *result, sum_rule rule, uint64_t index, double found, double expected, double magnitude,
               double terms) {
    result->checked++;
    if (found == expected || (isnan(found) && isnan(expected)))
        return;
    double error = fabs(found - expected), bound = terms > 0 ? sum_bound(rule, terms) * magnitude : 0;
    finding_add_ratio(result, error, bound);
    if (!(isfinite(error) && error <= bound))
        finding_add(result, sum_flaw(rule.precision, found, expected, magnitude, terms), index, expected, found);
}

void check_in_spans(uint64_t count, uint64_t smallest_span, span_check *check, const void *context, finding *result) {
    uint64_t span = gs_max(smallest_span, gs_divide_up(count, MAX_SPANS)), spans = gs_divide_up(count, span);
    finding parts[MAX_SPANS];
#pragma omp parallel for schedule(dynamic) if (spans > 1)
    for (uint64_t i = 0; i < spans; i++) {
        finding part = {0};
        check(context, i * span, gs_min(count, (i + 1) * span), &part);
        parts[i] = part;
    }
    long double checksum = 0;
    for (uint64_t i = 0; i < spans; i++) {
        checksum += parts[i].checksum;
        result->outputs += parts[i].outputs;
        result->checked += parts[i].checked;
        result->bad += parts[i].bad;
        result->error_ratio = fmax(result->error_ratio, parts[i].error_ratio);
        if (parts[i].flaw != FLAW_NONE)
            keep_first(result, parts[i].flaw, parts[i].index, parts[i].expected, parts[i].found);
    }
    result->checksum = (double)checksum;
}

void finding_describe(const finding *result, char *text, size_t size) {
    if (result->flaw == FLAW_GUARD) {
        text_format(text, size, "a write outside a buffer: %.0f bytes %s array %" PRIu64,
                    result->found < 0 ? -result->found : result->found + 1,
                    result->found < 0 ? "before the start of" : "past the end of", result->index + 1);
        return;
    }
    text_format(text, size, "output %" PRIu64, result->index);
    if (result->flaw == FLAW_UNWRITTEN && !isnan(result->expected))
        text_append(text, size, " was never written, expected %.17g", result->expected);
    else if (result->flaw == FLAW_UNWRITTEN)
        text_append(text, size, " was never written");
    else if (result->flaw == FLAW_FORBIDDEN)
        text_append(text, size, " must stay untouched, but was set to %.17g", result->found);
    else
        text_append(text, size, " is %.17g, expected %.17g", result->found, result->expected);
    if (result->bad > 1)
        text_append(text, size, " (%" PRIu64 " outputs are off)", result->bad);
    if (result->flaw == FLAW_UNSTEADY)
        text_append(text, size, "; the same data gave another result on a second run");
}

/* Stored results, loaded and ordered for a report. */
#pragma once

#include "base/fields.h"
#include "report/figures.h"
#include "results/record.h"

typedef struct {
    record_list records;
    /* The same records twice: rivals on one data set together, and each series together from small to large. */
    const record **by_case, **by_series;
    json_t *runs;    /* each folder's run.json, or an empty object; a record's `run` counts them from 1 */
    json_t *origins; /* each `folder`, and the `offset` that was added to its device indexes */
    json_t *limits, *soaks, *claims, *replays;
    json_t *on_several; /* the backends that ran on more than one device */
    json_t *plots;      /* names of those that were drawn */
    json_t *captions;   /* by those names */
} findings;

/* Free them also on failure. */
bool findings_load(const char *const *folders, size_t count, findings *all, failure *why);
void findings_free(findings *all);

/* One workload, precision, variant, backend and device. */
bool same_series(const record *a, const record *b);
/* The end of the run of records from `begin` in `by_case` that share their data, or in `by_series` that share their
 * series. */
size_t case_group_end(const findings *all, size_t begin);
size_t series_end(const findings *all, size_t begin);

/* "cuda", or "cuda on NVIDIA H100 (1)" where that backend ran on several devices. */
label target_label(const findings *all, const record *result);
const json_t *run_of(const findings *all, const record *result);

/* For loops over a JSON array. */
#define EACH(item, array)                                                                                              \
    for (size_t item##_at = 0; item##_at < json_array_size(array); item##_at++)                                        \
        for (const json_t *(item) = json_array_get(array, item##_at); (item); (item) = NULL)

/* Stored results, loaded and ordered for a report. */
#pragma once

#include "base/list.h"
#include "results/stored.h"

typedef struct {
    record_list records;
    const record **by_case; /* the same records, in `case_order` and then by device, backend and variant */
    /* The first record of each workload, of each case and of each series. A case's records share their data, and
     * `next_in_case` links them. In a series `next_in_series` does, from small to large. */
    LIST(const record *) workloads, cases, series;
    LIST(const record *) targets; /* a record of each backend on each device, in the order of the devices */
    bool has_spanning_backend;    /* see `backend_spans_devices` */
    /* A record's `run` counts these from 1. Their records are in this set's list, and their devices are numbered across
     * all runs. */
    LIST(stored_run) runs;
    size_t left_out[STATUS_COUNT]; /* the records of each status that a filter did not keep */
    bool is_selection;             /* there are any */
    record_list faults;            /* see `result_set_fault_of` */
} result_set;

/* Free it also on failure. */
bool result_set_load(const char *const *folders, size_t count, const case_filter *filter, result_set *all,
                     failure *error);
void result_set_free(result_set *all);

/* By workload, from little work to much, and by precision. */
int case_order(const bench_case *a, const bench_case *b);
/* By the value of each axis in turn. */
int size_order(const bench_case *a, const bench_case *b);
/* Whether two cases of a workload have the same data pattern, and differ only along this axis and in what follows. */
bool cases_are_in_line(const bench_case *a, const bench_case *b, int axis);
/* One workload, precision, variant, contender, backend and device. */
bool same_series(const record *a, const record *b);

/* "cuda", or "cuda on NVIDIA H100 (1)" where that backend ran on several devices. */
label target_label(const result_set *all, const record *result);
/* The same, with the device whether or not there are several. */
label device_label(const char *backend, const char *device, uint32_t device_index);
size_t target_position(const result_set *all, const record *result);
/* Whether the backend ran on more than one device. */
bool backend_spans_devices(const result_set *all, const char *backend);
/* Whether there are several runs, or several devices under one backend. */
bool result_set_spans_devices(const result_set *all);
/* Whether any run is a sweep, and not a search, a soak or an experiment. */
bool result_set_is_sweep(const result_set *all);
/* What the caches were before its samples: "cold", "warm", or "cold or warm". */
const char *result_set_caches(const result_set *all);
/* The first case in which this record's kernel had a fault on the same device and with the same setting, or NULL. A
 * case that a filter left out counts too. */
const record *result_set_fault_of(const result_set *all, const record *result);
const stored_run *run_of(const result_set *all, const record *result);
/* The run's name where the set has several runs, and otherwise "". */
const char *run_name_among(const result_set *all, const stored_run *run);
/* The entry of the record's backend and device in its run.json, or NULL. */
const run_device *run_device_of(const result_set *all, const record *result);

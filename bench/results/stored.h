/* A results folder, read whole. */
#pragma once

#include "base/fields.h"
#include "results/store.h"

typedef struct {
    const char *folder;
    json_t *about; /* run.json, or NULL where the folder has none */
    json_t *limits, *soak, *claim;
    record_list records;
} stored_run;

/* Free it also on failure. */
bool stored_run_load(const char *folder, stored_run *run, failure *why);
void stored_run_free(stored_run *run);
/* The entry of run.json's `devices`, or NULL. */
const json_t *stored_device(const stored_run *run, const char *backend, uint32_t device_index);

/* Refuses what is no object with a `format`, and a format that is newer than ours. */
bool format_check(const json_t *object, failure *why);

/* The user's own numbers: what `--input` reads. */
#pragma once

#include <stdint.h>

#include "base/failure.h"
#include "gpusweep/workload.h"

enum { MAX_INPUTS = 2 };

typedef gs_table table;

typedef struct {
    unsigned count;
    table tables[MAX_INPUTS];
    int descriptors[MAX_INPUTS]; /* the shared memory that holds each */
    double largest[MAX_INPUTS];  /* the size of each one's largest value; a worker does not have it */
    uint64_t hash;               /* of the shapes and values */
} inputs;

/* As the user gave them; NULL where not given. `columns` is a comma list of names or numbers from 1. */
typedef struct {
    const char *columns, *delimiter, *decimal, *header, *skip, *missing;
    const char *file; /* its name, which `inputs_read` fills in */
} input_options;

/* Reads a file into memory that workers can map, and says on standard error what it read. */
bool inputs_read(inputs *all, const char *file, const input_options *options, failure *error);
/* In a worker: maps what `inputs_read` made. */
bool inputs_map(inputs *all, int descriptor, failure *error);
void inputs_free(inputs *all);

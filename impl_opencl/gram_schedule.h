/* How tuned gram divides a problem: which kernel, which tile, and how many splits of k. */
#pragma once

#include "queue.h"

/* A kernel with one size of tile. */
typedef struct {
    const char *name;
    const char *before[4], *source; /* as in a `kernel_request` */
    char options[32];
    bool guarded; /* it may decline tiles, which `gram_fallback_path` then computes */
    bool tensor;  /* it is NVIDIA-only, and its partial tiles are of double */
    size_t side, group;
    uint64_t turn_rows; /* that a group takes at a time */
    uint64_t resident;  /* groups that keep a compute unit busy */
    double row_cost;    /* of a tile above the diagonal, in multiply-adds at a compute unit's full rate */
    double diagonal;    /* the share of that which a tile on the diagonal costs */
} tile_path;

typedef struct {
    tile_path path;
    uint64_t splits, diagonal_splits; /* both 1: the groups write C themselves */
    uint64_t groups;
    double cost;
} gram_schedule;

gram_schedule gram_choose_schedule(const gs_queue *queue, const gs_problem *problem);
tile_path gram_fallback_path(const gs_problem *problem, const tile_path *guarded);

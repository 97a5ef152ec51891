// tuned altsum's first pass, which decides most items and lists the rest for the exact kernel.
#pragma once

#include "queue.cuh"

// In device memory. Positions count from the piece's first item.
struct unsure_items {
    const unsigned *count, *positions;
};

// Gives the scratch that it needs, or 0 where the card or the problem does not suit it.
bool estimate_prepare(const gs_queue *queue, const gs_problem *problem, uint64_t *scratch_bytes, gs_error *error);
template <typename T> bool estimate_launch(const gs_piece *piece, void *scratch, unsure_items *left, gs_error *error);

/* From which size a card's library beats the processor's, by the times of calls as a program makes them. */
#pragma once

#include "results/result_set.h"

/* Where the program keeps its data. */
typedef enum { DATA_ON_CARD, DATA_PINNED, DATA_ORDINARY, DATA_PLACES } data_place;

/* One case, which both libraries passed in the same run. */
typedef struct {
    const record *card, *host;
} call_pair;

/* The pairs of one card, backend and precision that differ only along `axis`, from small to large. */
typedef struct {
    LIST(call_pair) pairs;
    int axis;
} call_line;

typedef LIST(call_line) call_lines;

enum { SIZES_FOR_CROSSING = 2 };

/* The lines, by workload and then by backend. Without memory it finds fewer. */
call_lines call_lines_find(const result_set *all, size_t fewest_sizes);
void call_lines_free(call_lines *lines);

/* The processor's time over the card's, or 0 where that was not measured. */
double call_speed_up(const call_pair *pair, data_place place);

typedef enum {
    CROSSING_UNMEASURED,
    CROSSING_ALWAYS,  /* the card wins at every size, of which `size` is the smallest */
    CROSSING_FROM,    /* it wins from `size` on, which lies between two that were measured */
    CROSSING_BETWEEN, /* it starts to win between `size` and `next_size`, which are too far apart to say where */
    CROSSING_PASSING, /* it wins at some size, but not at the largest, which is `size` */
    CROSSING_NEVER,   /* it wins at no size, of which `size` is the largest */
} crossing_kind;

typedef struct {
    crossing_kind kind;
    double size, next_size;
} crossing;

crossing crossing_of(const call_line *line, data_place place);

/* A caveat is what a reader must know about a time before quoting it. Each table and plot gathers those of the times
 * that it shows, and says them in one note. */
#pragma once

#include "report/forms/document.h"
#include "results/result_set.h"

/* The first caveats are the marks. The others follow from the rest of a record's run. */
enum { CAVEAT_PORTABLE = MARK_COUNT, CAVEAT_ARCHITECTURE, CAVEAT_CALLS_LIBRARY, CAVEAT_FAULT_ELSEWHERE, CAVEAT_COUNT };

enum { MOST_NAMED_IN_CAVEAT = 4 };

/* It starts as zeros. */
typedef struct {
    bool without_marks; /* for a table that shows the marks in its rows */
    struct {
        label names[MOST_NAMED_IN_CAVEAT];
        size_t count;
        bool has_others;
    } of[CAVEAT_COUNT];
} caveat_list;

/* Adds the caveats of a record's time, if it has one, under the name that the table or plot gives it. */
void caveats_add(caveat_list *list, const result_set *all, const record *result, const char *name);
/* A sentence for each caveat: `opening`, and then "sliced launches: our CUDA, cuBLAS." Empty without any. */
sentence caveats_in_words(const caveat_list *list, const char *opening);
/* The same as a note, if there is any. */
void caveats_put(document *page, const caveat_list *list, const char *opening);

/* What the libraries' times on a workload need said to be understood, in whole sentences; or "". */
const char *library_remark(const gs_workload *workload);

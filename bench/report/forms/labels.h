/* A record's figures as a table shows them: with their units, and with no more digits than its noise supports. */
#pragma once

#include "report/forms/document.h"
#include "results/result_set.h"
#include "results/statistics.h"

/* "CUDA"; of an unknown backend, its name. */
const char *backend_title(const char *backend);
/* Picks a colour and a point's shape. Known backends come first. */
unsigned backend_look(const char *backend);

/* With the start of its input's hash, where it has one: two files of one shape are two cases. */
label size_label(const record *result);

/* "gram f64 n=500 k=150,000", without the axis at `except` (-1: none). */
label data_label(const bench_case *spec, int except);
/* "1.32 (1.25 to 1.39)", with `unit` after the estimate and `between` within the interval; empty if unmeasured. */
label interval_label(interval ratio, const char *unit, const char *between);
/* A long message is cut between words, since half of a number is another number, and then ends in "...". */
label first_words(const char *message);
/* "cuBLAS": the start of a library call's path, or else its variant. */
label library_label(const record *result);
/* The same, also for a case that was skipped or failed early, and so has no path: the run then names its library. */
label library_name(const result_set *all, const record *result);
/* "cuBLAS", "cuBLAS gemm", "our CUDA", "your CUDA" or "naive CUDA". */
label kernel_name(const result_set *all, const record *result);
/* Whether the variant is the one that stands for a library or for us, and so needs no mention. */
bool is_main_variant(const record *result);

/* The rate and its unit. A workload that counts launches is shown in those, and any other in its own work. */
double shown_rate(const record *result);
const char *shown_unit(const gs_workload *workload);

/* One to three digits: the last is in the place of the first digit of the median's standard error. A single sample,
 * whose noise is unknown, gets two. */
label time_label(const record *result);
label rate_label(const record *result);
label share_label(const record *result);
/* Two digits, for a time that was taken once; empty for none. */
label rough_seconds_label(double seconds);
label rough_ratio_label(double ratio);
/* A size that was computed, in two digits. */
label rough_count_label(double count);
/* How many times faster `fast` is, in the digits that the noisier of the two supports. */
label speed_up_label(const record *slow, const record *fast);
/* The time of a case that passed, and the status of any other. */
label time_or_status_label(const record *result);
/* For a table with one cell a case: "1.13 ms V (portable: 2.97 ms)", or the status of one that did not pass. */
label outcome_label(const record *result);
/* Explains the letters that stand for marks in an outcome: "S: sliced. C: checked by sample. " */
label mark_legend(unsigned marks);

cell_tone status_tone(case_status status);
/* Adds a cell with the record's label in the tone of its status, or a dash for NULL. */
void table_result(document *page, const record *result, label (*label_it)(const record *result));

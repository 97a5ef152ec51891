#pragma once

#include <stddef.h>

#include "base/failure.h"

enum { EXPORT_LATEX = 1, EXPORT_PNG = 2, EXPORT_PDF = 4, EXPORT_BENCHMARK = 8 };

/* Reads stored results, writes results.csv, report.md, report.html and the plots into `out`, and prints the summary. */
bool report_make(const char *const *folders, size_t count, const char *out, failure *why);
/* The same without the summary. */
bool report_quietly(const char *const *folders, size_t count, const char *out, failure *why);
/* report_make, with further exports. */
bool report_export(const char *const *folders, size_t count, const char *out, unsigned exports, failure *why);

/* For runs in folders under `root`, each with its own report: writes README.md and index.html there, and headline.md
 * and headline.svg for the project's README. */
bool report_across(const char *root, const char *const *folders, size_t count, failure *why);

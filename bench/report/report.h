#pragma once

#include <stddef.h>

#include "base/failure.h"

/* Reads stored results, writes results.csv, report.md and the plots into `out`, and prints the summary. */
bool report_make(const char *const *folders, size_t count, const char *out, failure *why);

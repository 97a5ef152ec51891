#pragma once

#include "report/findings.h"

/* benchmark.json, in Google Benchmark's form: an entry for each record, with its median as the time. */
bool benchmark_json_write(const findings *all, const char *folder, failure *why);

#pragma once

#include "report/findings.h"

/* results.csv: a row for each record, in the order of the run. */
bool spreadsheet_write(const findings *all, const char *folder, failure *why);

#pragma once

#include "results/record.h"

/* Fills an empty list from a long results.jsonl, on several threads. False, with the list still empty, for a short file
 * and for one with any line that is no record: reading line by line then takes it, and names what is wrong. */
bool records_read_in_bulk(const char *file, record_list *records);

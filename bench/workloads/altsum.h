/* Shared by altsum's data (altsum.c) and its reference (altsum_check.c). */
#pragma once

#include "workloads/workload.h"

void *altsum_reference(const dataset *data);
void altsum_check(const dataset *data, const void *reference, finding *result);

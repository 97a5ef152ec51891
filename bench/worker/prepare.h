/* What a worker can do for cases before their turn. Whatever fails here is left for its case to meet and report. */
#pragma once

#include "worker/staging.h"

/* Builds the kernels of the request's cases. */
void prepare_kernels(const worker_device *device, const worker_request *request);
/* Sizes the staging for all of them. */
void prepare_staging(staging *host, const worker_request *request);

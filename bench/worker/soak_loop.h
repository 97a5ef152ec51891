/* The worker's side of `soak`: calls a kernel over and over, from one or more threads, and checks every result. */
#pragma once

#include "worker/measure.h"

enum { MAX_SOAK_SIZES = 16, MAX_SOAK_THREADS = 64, SOAK_POINTS = 200 };

/* Counts calls and failures on the progress page, and sends {"point"} and, for the first few failures, {"failure"}
 * messages. Returns early, and false, when the process cannot go on using the device. */
bool soak_loop(const station *place, const bench_case *sizes, size_t size_count, const settings *how,
               const soak_request *request);

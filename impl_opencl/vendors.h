#pragma once

#include <CL/cl.h>

/* clGetPlatformIDs, which also finds drivers that are installed but not registered with the loader. */
cl_int platforms_with_unregistered(cl_uint capacity, cl_platform_id *platforms, cl_uint *count);

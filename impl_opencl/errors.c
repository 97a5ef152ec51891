/* OpenCL's and CLBlast's codes as causes. */
#include "queue.h"

static const struct {
    cl_int code;
    gs_cause cause;
    const char *name;
} known[] = {
    {-1, GS_CAUSE_NO_DEVICE, "CL_DEVICE_NOT_FOUND"},
    {-2, GS_CAUSE_NO_DEVICE, "CL_DEVICE_NOT_AVAILABLE"},
    {-3, GS_CAUSE_UNSUPPORTED, "CL_COMPILER_NOT_AVAILABLE"},
    {-4, GS_CAUSE_OUT_OF_MEMORY, "CL_MEM_OBJECT_ALLOCATION_FAILURE"},
    /* No code means "watchdog": these three follow one, and also an illegal access. */
    {-5, GS_CAUSE_LAUNCH_FAILURE, "CL_OUT_OF_RESOURCES"},
    {-14, GS_CAUSE_LAUNCH_FAILURE, "CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST"},
    {-36, GS_CAUSE_LAUNCH_FAILURE, "CL_INVALID_COMMAND_QUEUE"},
    {-6, GS_CAUSE_HOST_MEMORY, "CL_OUT_OF_HOST_MEMORY"},
    {-11, GS_CAUSE_COMPILE, "CL_BUILD_PROGRAM_FAILURE"},
    {-30, GS_CAUSE_UNKNOWN, "CL_INVALID_VALUE"},
    {-38, GS_CAUSE_UNKNOWN, "CL_INVALID_MEM_OBJECT"},
    {-54, GS_CAUSE_UNSUPPORTED, "CL_INVALID_WORK_GROUP_SIZE: the device's work-groups are too small"},
    {-55, GS_CAUSE_UNSUPPORTED, "CL_INVALID_WORK_ITEM_SIZE: the device's work-groups are too small"},
    {-61, GS_CAUSE_LARGEST_ALLOCATION, "CL_INVALID_BUFFER_SIZE"},
    {-63, GS_CAUSE_GRID_LIMIT, "CL_INVALID_GLOBAL_WORK_SIZE"},
    {-2044, GS_CAUSE_UNSUPPORTED, "CLBlastNoDoublePrecision"},
    {-2046, GS_CAUSE_UNSUPPORTED, "CLBlastInvalidLocalMemUsage: the device's local memory is too small"},
    {-9999, GS_CAUSE_LAUNCH_FAILURE, "NVIDIA's code for a failed kernel, most often an illegal access"},
};

bool opencl_check(cl_int code, const char *call, gs_error *error) {
    if (code == CL_SUCCESS)
        return true;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i].code == code) {
            error->poisoned = known[i].cause == GS_CAUSE_LAUNCH_FAILURE;
            return gs_fail(error, known[i].cause, call, code, "%s", known[i].name);
        }
    return gs_fail(error, GS_CAUSE_UNKNOWN, call, code, "OpenCL error %d", code);
}

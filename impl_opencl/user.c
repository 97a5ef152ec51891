/* The user's own kernel, from --kernel. */
#include <inttypes.h>

#include "queue.h"

static bool is_type(const char *name, const char *const *types) {
    while (*types && strcmp(name, *types) != 0)
        types++;
    return *types != NULL;
}

/* A driver need not tell what a parameter is; then only its size is checked. */
static bool check_parameter(cl_kernel kernel, const gs_source *source, cl_uint which, gs_error *error) {
    static const char *const not_numbers[] = {"int", "uint", "unsigned int", "float", "double", "real", NULL};
    bool array = which < source->array_count, single = source->precision == GS_F32;
    cl_kernel_arg_address_qualifier space = array ? CL_KERNEL_ARG_ADDRESS_GLOBAL : CL_KERNEL_ARG_ADDRESS_PRIVATE;
    char type[256] = "";
    (void)clGetKernelArgInfo(kernel, which, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL);
    (void)clGetKernelArgInfo(kernel, which, CL_KERNEL_ARG_TYPE_NAME, sizeof type - 1, type, NULL);
    if (array && strcmp(type, single ? "double*" : "float*") == 0)
        return gs_fail(error, GS_CAUSE_SIGNATURE, "clGetKernelArgInfo", 0,
                       "parameter %u of %s points to the other precision; use the type real, or give --precision %s",
                       which + 1, source->entry, single ? "f64" : "f32");
    bool fits = array ? space == CL_KERNEL_ARG_ADDRESS_GLOBAL || space == CL_KERNEL_ARG_ADDRESS_CONSTANT
                      : space == CL_KERNEL_ARG_ADDRESS_PRIVATE && !is_type(type, not_numbers) &&
                            clSetKernelArg(kernel, which, sizeof(cl_ulong), &(cl_ulong){0}) == CL_SUCCESS;
    return fits || gs_fail(error, GS_CAUSE_SIGNATURE, "clGetKernelArgInfo", 0, "parameter %u of %s must be %s",
                           which + 1, source->entry, array ? "a global pointer" : "a 64-bit integer");
}

static bool check_parameters(cl_kernel kernel, const gs_source *source, gs_error *error) {
    cl_uint count = 0, wanted = source->array_count + source->number_count;
    if (!CL_CALL(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL))
        return false;
    if (count != wanted)
        return gs_fail(error, GS_CAUSE_SIGNATURE, "clGetKernelInfo", 0, "%s must have %u parameters, and has %u",
                       source->entry, wanted, count);
    for (cl_uint which = 0; which < count; which++)
        if (!check_parameter(kernel, source, which, error))
            return false;
    return true;
}

/* PoCL aborts at a launch that needs more local memory than it has. */
static bool check_fit(const opencl_device *device, cl_kernel kernel, const gs_source *source, gs_error *error) {
    size_t required[3] = {0};
    cl_ulong local_bytes = 0;
    if (!CL_CALL(clGetKernelWorkGroupInfo, kernel, device->id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required,
                 required, NULL) ||
        !CL_CALL(clGetKernelWorkGroupInfo, kernel, device->id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_bytes,
                 &local_bytes, NULL))
        return false;
    if (required[0] && (required[0] != source->block[0] || required[1] != source->block[1] || required[2] != 1))
        return gs_fail(error, GS_CAUSE_UNSUPPORTED, "clGetKernelWorkGroupInfo", 0,
                       "%s requires work-groups of %zux%zux%zu, and --block is %ux%u", source->entry, required[0],
                       required[1], required[2], source->block[0], source->block[1]);
    return local_bytes <= device->local_bytes ||
           gs_fail(error, GS_CAUSE_UNSUPPORTED, "clGetKernelWorkGroupInfo", 0,
                   "%s needs %" PRIu64 " bytes of local memory, and the device has %" PRIu64, source->entry,
                   (uint64_t)local_bytes, device->local_bytes);
}

static bool compile(gs_queue *queue, const gs_source *source, void **function, char *log, gs_error *error) {
    if (opencl_users_kernel(queue, source, function, log, error))
        return check_parameters(*function, source, error) && check_fit(queue->device, *function, source, error);
    if (error->code == CL_INVALID_KERNEL_NAME)
        return gs_fail(error, GS_CAUSE_SIGNATURE, "clCreateKernel", error->code, "it has no kernel named %s",
                       source->entry);
    return error->cause == GS_CAUSE_COMPILE &&
           gs_fail(error, GS_CAUSE_COMPILE, "clBuildProgram", error->code, "it does not compile");
}

static bool launch(gs_queue *queue, const gs_call *call, gs_error *error) {
    argument arguments[GS_MAX_ARRAYS + GS_MAX_NUMBERS + 1] = {{0}};
    for (uint32_t i = 0; i < call->array_count; i++)
        arguments[i] = (argument){sizeof(cl_mem), &call->arrays[i]};
    for (uint32_t i = 0; i < call->number_count; i++)
        arguments[call->array_count + i] = (argument){sizeof(cl_ulong), &call->numbers[i]};
    launch_shape shape = {{call->grid[0] * call->block[0], call->grid[1] * call->block[1]},
                          {call->block[0], call->block[1]}};
    return opencl_launch(queue, call->function, shape, arguments, error);
}

const gs_compiler *gpusweep_compiler(void) {
    static const gs_compiler compiler = {"cl", compile, launch};
    return &compiler;
}

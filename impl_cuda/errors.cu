// CUDA's and cuBLAS's codes as causes.
#include "queue.cuh"

namespace {

gs_cause cause_of(cudaError_t code) {
    switch (code) {
    case cudaErrorMemoryAllocation:
        return GS_CAUSE_OUT_OF_MEMORY;
    case cudaErrorInvalidConfiguration:
        return GS_CAUSE_GRID_LIMIT;
    case cudaErrorLaunchTimeout:
        return GS_CAUSE_WATCHDOG;
    case cudaErrorIllegalAddress:
    case cudaErrorMisalignedAddress:
    case cudaErrorInvalidAddressSpace:
        return GS_CAUSE_ILLEGAL_ADDRESS;
    case cudaErrorECCUncorrectable:
        return GS_CAUSE_ECC;
    case cudaErrorLaunchFailure:
    case cudaErrorUnknown:
        return GS_CAUSE_LAUNCH_FAILURE;
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorUnsupportedPtxVersion:
    case cudaErrorInvalidDeviceFunction:
    case cudaErrorInsufficientDriver:
    case cudaErrorSystemDriverMismatch:
        return GS_CAUSE_BUILD_MISMATCH;
    case cudaErrorNoDevice:
    case cudaErrorDevicesUnavailable:
        return GS_CAUSE_NO_DEVICE;
    default:
        return GS_CAUSE_UNKNOWN;
    }
}

// By number, since CUDA 12.0 has no names for some of them.
bool needs_new_process(int code) {
    return code == 214 || code == 226 || code == 700 || code == 702 || code == 710 || (code >= 714 && code <= 719) ||
           code == 721 || code == 810 || code == 911 || code == 999;
}

} // namespace

bool cuda_check(cudaError_t code, const char *call, gs_error *error) {
    if (code == cudaSuccess)
        return true;
    cudaGetLastError(); // or the next launch would report it again
    error->poisoned = needs_new_process(code);
    return gs_fail(error, cause_of(code), call, code, "%s: %s", cudaGetErrorName(code), cudaGetErrorString(code));
}

bool blas_check(cublasStatus_t status, const char *call, gs_error *error) {
    if (status == CUBLAS_STATUS_SUCCESS)
        return true;
    // cuBLAS hides a dead context behind a mapping or execution error; the runtime knows what killed it.
    cudaError_t underneath = cudaDeviceSynchronize();
    if (underneath != cudaSuccess) {
        error->poisoned = true;
        return gs_fail(error, cause_of(underneath), call, underneath, "%s, after %s: %s", cublasGetStatusName(status),
                       cudaGetErrorName(underneath), cudaGetErrorString(underneath));
    }
    cudaGetLastError();
    gs_cause cause = status == CUBLAS_STATUS_ALLOC_FAILED       ? GS_CAUSE_OUT_OF_MEMORY
                     : status == CUBLAS_STATUS_ARCH_MISMATCH    ? GS_CAUSE_BUILD_MISMATCH
                     : status == CUBLAS_STATUS_NOT_SUPPORTED    ? GS_CAUSE_UNSUPPORTED
                     : status == CUBLAS_STATUS_MAPPING_ERROR    ? GS_CAUSE_LAUNCH_FAILURE
                     : status == CUBLAS_STATUS_EXECUTION_FAILED ? GS_CAUSE_LAUNCH_FAILURE
                                                                : GS_CAUSE_UNKNOWN;
    return gs_fail(error, cause, call, status, "%s: %s", cublasGetStatusName(status), cublasGetStatusString(status));
}

bool check_grid(uint64_t x, uint64_t y, gs_error *error) {
    const unsigned long long most_x = 2147483647, most_y = 65535;
    if (x <= most_x && y <= most_y)
        return true;
    return gs_fail(error, GS_CAUSE_GRID_LIMIT, "cudaLaunchKernel", 0,
                   "the grid needs %llu x %llu blocks, and CUDA allows %llu x %llu", static_cast<unsigned long long>(x),
                   static_cast<unsigned long long>(y), most_x, most_y);
}

// Stands before every program. The host defines REAL_BYTES, and GROUP, the work-items in a group.
#if REAL_BYTES == 8
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
typedef double2 wide; // sixteen bytes: a GPU's widest load
typedef double4 real4;
typedef double16 real16;
#define WIDE 2
#else
typedef float real;
typedef float4 wide;
typedef float4 real4;
typedef float16 real16;
#define WIDE 4
#endif

// PoCL prints "1 warning generated." among our own output for each loop that it declines to unroll.
#ifdef POCL_DEVICE_ADDRESS_BITS
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

// Some drivers compute get_global_id in 32 bits.
ulong item_along(uint dimension) {
    return (ulong)get_group_id(dimension) * get_local_size(dimension) + get_local_id(dimension);
}
#line 1

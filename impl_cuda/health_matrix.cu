// The matrix probe, through cuBLASLt. Both operands run along k, the one layout that every type allows.
#include <cublasLt.h>

#include "health.cuh"

namespace {

constexpr size_t workspace_bytes = 32 << 20; // what cuBLAS asks for on Hopper

struct matrix_type {
    cudaDataType operand, sum;
    cublasComputeType_t compute;
    int since; // the first compute capability with tensor cores for it
    uint64_t bytes;
};

// In the order of gs_probe_type.
constexpr matrix_type types[] = {
    {CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F, 0, 4},
    {CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F, 80, 8},
    {CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32, 80, 4},
    {CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F, 70, 2},
    {CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F, 80, 2},
    {CUDA_R_8F_E4M3, CUDA_R_32F, CUBLAS_COMPUTE_32F, 89, 1},
    {CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I, 72, 1},
};

// Of the later chips, only those for data centres have FP64 tensor cores that cuBLAS uses.
bool has_unit(gs_probe_type type, int capability) {
    return static_cast<size_t>(type) < sizeof types / sizeof *types && capability >= types[type].since &&
           (type != GS_TYPE_F64 || capability == 80 || capability == 90 || capability == 100);
}

// Probes come from one thread, and these last as long as the process.
cublasLtHandle_t library;
void *workspace;

// The algorithm that cuBLASLt ranks at `rank`, counting from 0, or the last that it offers.
bool find_algorithm(cublasLtMatmulDesc_t product, cublasLtMatrixLayout_t operand, cublasLtMatrixLayout_t result,
                    uint64_t row_bytes, uint64_t rank, cublasLtMatmulAlgo_t *algorithm, gs_error *error) {
    constexpr int most = 8;
    const auto alignment = static_cast<uint32_t>(gs_min(256, row_bytes & -row_bytes)); // b starts at any of its rows
    cublasLtMatmulPreferenceOpaque_t wishes;
    cublasLtMatmulHeuristicResult_t offered[most];
    int count = 0;
    if (!BLAS_CALL(cublasLtMatmulPreferenceInit, &wishes) ||
        !BLAS_CALL(cublasLtMatmulPreferenceSetAttribute, &wishes, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                   &workspace_bytes, sizeof workspace_bytes) ||
        !BLAS_CALL(cublasLtMatmulPreferenceSetAttribute, &wishes, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
                   &alignment, sizeof alignment) ||
        !BLAS_CALL(cublasLtMatmulAlgoGetHeuristic, library, product, operand, operand, result, result, &wishes, most,
                   offered, &count))
        return false;
    if (count < 1)
        return gs_fail(error, GS_CAUSE_UNSUPPORTED, "cublasLtMatmulAlgoGetHeuristic", 1, "it offers no algorithm");
    *algorithm = offered[gs_min(rank, static_cast<uint64_t>(count - 1))].algo;
    return true;
}

} // namespace

bool launch_matrix_probe(gs_queue *queue, const gs_probe *probe, gs_error *error) {
    int capability = 0;
    if (!compute_capability(queue, &capability, error))
        return false;
    if (!has_unit(probe->type, capability))
        return gs_fail(error, GS_CAUSE_UNSUPPORTED, "launch", 0, "the card has no tensor cores for this type");
    const matrix_type &type = types[probe->type];
    const uint64_t n = probe->count, k = probe->steps;
    const cublasOperation_t transposed = CUBLAS_OP_T;
    const double one_f64 = 1, zero = 0;
    const float one_f32 = 1;
    const int32_t one_i32 = 1;
    const void *one = type.sum == CUDA_R_64F   ? static_cast<const void *>(&one_f64)
                      : type.sum == CUDA_R_32F ? static_cast<const void *>(&one_f32)
                                               : &one_i32;
    cublasLtMatmulDescOpaque_t product;
    cublasLtMatrixLayoutOpaque_t operand, result;
    cublasLtMatmulAlgo_t algorithm;
    return (library || BLAS_CALL(cublasLtCreate, &library)) &&
           (workspace || CUDA_CALL(cudaMalloc, &workspace, workspace_bytes)) &&
           BLAS_CALL(cublasLtMatmulDescInit, &product, type.compute, type.sum) &&
           BLAS_CALL(cublasLtMatmulDescSetAttribute, &product, CUBLASLT_MATMUL_DESC_TRANSA, &transposed,
                     sizeof transposed) &&
           BLAS_CALL(cublasLtMatrixLayoutInit, &operand, type.operand, k, n, static_cast<int64_t>(k)) &&
           BLAS_CALL(cublasLtMatrixLayoutInit, &result, type.sum, n, n, static_cast<int64_t>(n)) &&
           (!probe->key ||
            find_algorithm(&product, &operand, &result, k * type.bytes, probe->key, &algorithm, error)) &&
           BLAS_CALL(cublasLtMatmul, library, &product, one, probe->a, &operand,
                     static_cast<const char *>(probe->b) + probe->first * k * type.bytes, &operand, &zero,
                     probe->target, &result, probe->target, &result, probe->key ? &algorithm : nullptr, workspace,
                     workspace_bytes, queue->stream);
}

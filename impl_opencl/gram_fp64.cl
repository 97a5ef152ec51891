// gram_tensor.cl's arithmetic on the FP64 tensor cores, which outrun the FP32 units too: f32 is widened as it is read.

#define VECTORS 4
#define FIRST_BANDS_EARLY false
typedef double2 vector;

typedef struct {
    double4 halves[2];
} block_sums;

void make_operand(vector *operand, real4 upper, real4 lower) {
    operand[0] = widened(upper).lo;
    operand[1] = widened(lower).lo;
    operand[2] = widened(upper).hi;
    operand[3] = widened(lower).hi;
}

void write_vector(uint to, vector v) {
    asm volatile("st.shared.v2.f64 [%0], {%1,%2};" ::"r"(to), "d"(v.x), "d"(v.y) : "memory");
}

vector read_vector(uint from) {
    double x, y;
    asm volatile("ld.shared.v2.f64 {%0,%1}, [%2];" : "=d"(x), "=d"(y) : "r"(from) : "memory");
    return (vector)(x, y);
}

// The instruction wants a left operand's values in other registers than a wide read gives, so they are read one by one.
vector read_left_vector(uint from) {
    double x, y;
    asm volatile("ld.volatile.shared.f64 %0, [%2]; ld.volatile.shared.f64 %1, [%2 + 8];"
                 : "=d"(x), "=d"(y)
                 : "r"(from)
                 : "memory");
    return (vector)(x, y);
}

void add_block(block_sums *sums, const vector *left, uint from) {
    vector right[VECTORS];
#pragma unroll
    for (uint i = 0; i < VECTORS; i++)
        right[i] = read_vector(from + i * VECTOR_BYTES);
#pragma unroll
    for (uint i = 0; i < VECTORS; i++)
        sums->halves[i % 2] = multiply_add(left[i / 2 * 2], left[i / 2 * 2 + 1], right[i], sums->halves[i % 2]);
}

double4 total_of(const block_sums *sums, uint which) {
    return sums->halves[which];
}

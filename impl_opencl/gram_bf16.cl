// gram_tensor.cl's arithmetic for f32 on the bf16 tensor cores. A value is exactly the sum of three bf16 parts, high +
// middle + low, and six of the nine products of parts hold all but 2^-24 of a product, at worst.
//
// Tensor cores truncate as they add. So high x high is summed there for one turn only, and then added to a rounded sum
// outside; the five small products have a sum of their own.
//
// That beats an f32 sum of many terms, but not of a few; and parts underflow for a tiny value. So the groups on the
// diagonal, which meet every value, decline their columns where a value is tiny, huge or not finite, or where one turn
// holds much of a column's sum of squares. The FP64 kernel runs next, and computes the tiles of those columns again.

#define VECTORS 3
#define FIRST_BANDS_EARLY true
#define MAY_DECLINE
#define LEAST_VALUE 0x1p-48F // the products of its parts that matter are normal numbers
#define MOST_SQUARES 0x1p100F
#define MOST_SHARE 0.25F // of the sum of squares, in one turn
typedef uint4 vector;

typedef struct {
    float4 large[2], small[2];
} block_sums;

// Rounds two values to a pair of bf16, and leaves the remainders.
uint take_part(float *values) {
    uint pair;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(values[1]), "f"(values[0]));
    values[0] -= as_float(pair << 16);
    values[1] -= as_float(pair & 0xFFFF0000);
    return pair;
}

void make_operand(vector *operand, float4 upper, float4 lower) {
    float v[] = {upper.x, upper.y, upper.z, upper.w, lower.x, lower.y, lower.z, lower.w};
#pragma unroll
    for (uint part = 0; part < VECTORS; part++)
        operand[part] = (uint4)(take_part(v), take_part(v + 2), take_part(v + 4), take_part(v + 6));
}

// The instruction wants a left operand's four words in another order than a right one's. These instructions keep each
// word of all lanes together, and each eight lanes point at one, so the addresses choose the order.
void write_vector(uint to, vector v) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1,%2,%3,%4};" ::"r"(to), "r"(v.x), "r"(v.y),
                 "r"(v.z), "r"(v.w)
                 : "memory");
}

vector read_vector(uint from) {
    uint x, y, z, w;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                 : "r"(from)
                 : "memory");
    return (vector)(x, y, z, w);
}

vector read_left_vector(uint from) {
    return read_vector(from + (lane_id() / 8 == 1 ? 128 : lane_id() / 8 == 2 ? -128 : 0)).xzyw;
}

// Adds the product of one part of each operand to both halves of a block.
void multiply_parts(float4 *sums, uint4 left, uint4 right) {
#pragma unroll
    for (uint i = 0; i < 2; i++) {
        float x = sums[i].x, y = sums[i].y, z = sums[i].z, w = sums[i].w;
        asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
            : "+f"(x), "+f"(y), "+f"(z), "+f"(w)
            : "r"(left.x), "r"(left.z), "r"(left.y), "r"(left.w), "r"(i ? right.z : right.x),
              "r"(i ? right.w : right.y));
        sums[i] = (float4)(x, y, z, w);
    }
}

__attribute__((always_inline)) void add_block(block_sums *sums, const vector *left, uint from) {
    float4 large[2] = {0};
#pragma unroll
    for (uint at = 0; at < STEPS * VECTORS; at++) {
        const uint part = at % VECTORS;
        const vector right = read_vector(from + at * VECTOR_BYTES);
#pragma unroll
        for (uint left_part = 0; left_part < VECTORS; left_part++) {
            float4 *high = large;
            if (left_part + part < VECTORS)
                multiply_parts(left_part + part ? sums->small : high, left[at - part + left_part], right);
        }
    }
    sums->large[0] += large[0];
    sums->large[1] += large[1];
}

double4 total_of(const block_sums *sums, uint which) {
    return widened(sums->large[which]) + widened(sums->small[which]);
}

// What a lane has seen of its rows of one column.
typedef struct {
    float squares, peak; // the second of one turn
    uint greatest_rank;
} column_watch;

// Orders magnitudes downwards, with zero first.
uint rank_of(float value) {
    return -2 * as_uint(value);
}

void watch_turn(column_watch *seen, float4 first, float4 second) {
    const float v[] = {first.x, first.y, first.z, first.w, second.x, second.y, second.z, second.w};
    float squares = 0;
#pragma unroll
    for (uint i = 0; i < 8; i++) {
        squares += v[i] * v[i];
        seen->greatest_rank = max(seen->greatest_rank, rank_of(v[i]));
    }
    seen->squares += squares;
    seen->peak = seen->peak > squares ? seen->peak : squares;
}

float add_over_column(float value) {
#pragma unroll
    for (uint distance = 1; distance < 4; distance *= 2) {
        float other;
        asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=f"(other) : "f"(value), "r"(distance));
        value += other;
    }
    return value;
}

// The whole warp must ask. The lanes' peaks may lie in different turns, so their sum errs towards declining.
bool declines(const column_watch *seen) {
    const float squares = add_over_column(seen->squares), peak = add_over_column(seen->peak);
    return seen->greatest_rank > rank_of(LEAST_VALUE) || !(squares < MOST_SQUARES && peak <= MOST_SHARE * squares);
}

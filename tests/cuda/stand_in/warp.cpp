/* Shuffles, ldmatrix and mma.m16n8k16. The fragment layouts are stated as CUTLASS's CuTe states
 * them (mma_traits_sm80.hpp, copy_traits_sm75.hpp), as strides of the lane's and the value's
 * digits. The kernels reason in rows and columns, so the two can't share a slip. */
#include "tests/cuda/stand_in/machine.h"
#include "tests/cuda/stand_in/threads.h"

using namespace stand_in;

namespace {

/* A lane's digits count to 4 and 8, and a value's to 2, 2 and 2. */
struct Layout {
    int lane_strides[2], value_strides[3];

    constexpr int operator()(int lane, int value) const {
        return lane % 4 * lane_strides[0] + lane / 4 * lane_strides[1] +
               value % 2 * value_strides[0] + value / 2 % 2 * value_strides[1] +
               value / 4 * value_strides[2];
    }
};

constexpr Layout A_LAYOUT = {{32, 1}, {16, 8, 128}}; /* to m + 16 k */
constexpr Layout B_LAYOUT = {{16, 1}, {8, 64, 0}};   /* to n + 8 k */
constexpr Layout C_LAYOUT = {{32, 1}, {16, 8, 0}};   /* to m + 16 n */
/* To an element of the 32 rows of 8 that the lanes point at. */
constexpr Layout LOAD_LAYOUT = {{2, 8}, {1, 64, 128}};
constexpr Layout TRANSPOSED_LOAD_LAYOUT = {{16, 1}, {8, 64, 128}};

struct Shuffle {
    uint64_t sent, received;
    int source_lane;
};

struct Load {
    const uint16_t *row;
    uint16_t values[8];
};

struct Product {
    uint16_t a[8], b[4];
    float *c;
};

template <class Operands> Operands &of_lane(void *const operands[], int lane) {
    return *static_cast<Operands *>(operands[lane]);
}

void shuffle_warp(void *const operands[]) {
    for (int lane = 0; lane < WARP_LANES; lane++) {
        Shuffle &own = of_lane<Shuffle>(operands, lane);
        own.received = of_lane<Shuffle>(operands, own.source_lane % WARP_LANES).sent;
    }
}

template <const Layout &layout> void load_warp(void *const operands[]) {
    for (int lane = 0; lane < WARP_LANES; lane++)
        for (int value = 0; value < 8; value++) {
            int element = layout(lane, value);
            of_lane<Load>(operands, lane).values[value] =
                of_lane<Load>(operands, element / 8).row[element % 8];
        }
}

void multiply_warp(void *const operands[]) {
    if (capability() < 80)
        fault("this card has no bf16 tensor cores");
    float a[16 * 16], b[8 * 16], c[16 * 8] = {};
    for (int lane = 0; lane < WARP_LANES; lane++) {
        for (int value = 0; value < 8; value++)
            a[A_LAYOUT(lane, value)] = bf16_to_float(of_lane<Product>(operands, lane).a[value]);
        for (int value = 0; value < 4; value++)
            b[B_LAYOUT(lane, value)] = bf16_to_float(of_lane<Product>(operands, lane).b[value]);
    }
    for (int n = 0; n < 8; n++)
        for (int k = 0; k < 16; k++)
            for (int m = 0; m < 16; m++)
                c[m + 16 * n] += a[m + 16 * k] * b[n + 8 * k];
    for (int lane = 0; lane < WARP_LANES; lane++)
        for (int value = 0; value < 4; value++)
            of_lane<Product>(operands, lane).c[value] += c[C_LAYOUT(lane, value)];
}

void load(WarpOperation operation, uint32_t (&matrices)[4], const void *row) {
    require_shared(row, 16, 16);
    Load operands = {static_cast<const uint16_t *>(row), {}};
    meet_warp(operation, &operands, __LINE__);
    memcpy(matrices, operands.values, sizeof matrices);
}

} // namespace

uint64_t stand_in::shuffle(unsigned mask, uint64_t bits, int source_lane, int line) {
    if (mask != 0xffffffff)
        fault("only whole warps can shuffle");
    Shuffle operands = {bits, 0, source_lane};
    meet_warp(shuffle_warp, &operands, line);
    return operands.received;
}

void load_matrices(uint32_t (&matrices)[4], const void *row) {
    load(load_warp<LOAD_LAYOUT>, matrices, row);
}

void load_matrices_transposed(uint32_t (&matrices)[4], const void *row) {
    load(load_warp<TRANSPOSED_LOAD_LAYOUT>, matrices, row);
}

void mma_bf16(float (&c)[4], const uint32_t (&a)[4], uint32_t b_low, uint32_t b_high) {
    Product operands = {{}, {}, c};
    const uint32_t b[] = {b_low, b_high};
    memcpy(operands.a, a, sizeof a);
    memcpy(operands.b, b, sizeof b);
    meet_warp(multiply_warp, &operands, __LINE__);
}

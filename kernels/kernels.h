/* The one table of operations that models are written on, with a CPU and a CUDA back end.
 *
 * Operations run in the order of their calls and may return before they have run; only `download`
 * and `synchronize` wait. The same calls on the same device and thread count give the same bits.
 * The first failure sticks: later operations do nothing useful, and every wait reports it.
 * One thread at a time uses a table. */
#pragma once

#include "kernels/operations.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { PRECISION_FP32, PRECISION_BF16 } Precision;

typedef struct {
    bool out_of_memory;
    char message[512];
} KernelsError;

typedef struct {
    bool bf16;       /* use bf16 if the hardware has it */
    bool force_bf16; /* for tests: the CPU back end emulates it where it must */
    int threads;     /* of the CPU back end; 0 for OpenMP's default */
} KernelsOptions;

typedef struct Kernels Kernels;
struct Kernels {
    char device_name[128];
    Precision precision;
    int threads;        /* 0 on a GPU */
    KernelsError error; /* filled when a wait returns false */

    /* Frees the table. Release its memory first. */
    void (*close)(Kernels *);

    /* Zeroed and aligned to 256 bytes; on the CPU, pages cost nothing until they are written. NULL
     * when there is no room, which is no failure of the table's. Both may wait. */
    void *(*allocate)(Kernels *, size_t bytes);
    void (*release)(Kernels *, void *memory); /* takes NULL too */
    /* What could still be allocated. Operations grow a scratch space of their own out of it. */
    size_t (*available_bytes)(Kernels *);
    void (*upload)(Kernels *, void *to, const void *host, size_t bytes);
    bool (*download)(Kernels *, void *host, const void *from, size_t bytes);
    bool (*synchronize)(Kernels *);
    void (*zero)(Kernels *, void *memory, size_t bytes);
    /* From float to the table's precision. */
    void (*convert)(Kernels *, void *to, const float *from, size_t count);

    void (*product)(Kernels *, const Product *);
    void (*column_sums)(Kernels *, const ColumnSums *);
    void (*move_rows)(Kernels *, const MoveRows *);
    void (*embed)(Kernels *, const Embed *);
    void (*embed_backward)(Kernels *, const EmbedGradients *);
    void (*activation)(Kernels *, const Activation *);
    void (*activation_backward)(Kernels *, const Activation *, const ActivationGradients *);
    void (*norm)(Kernels *, const Norm *);
    void (*norm_backward)(Kernels *, const Norm *, const NormGradients *);
    void (*attention)(Kernels *, const Attention *);
    void (*attention_backward)(Kernels *, const Attention *, const AttentionGradients *);
    void (*loss)(Kernels *, const Loss *);
    void (*top_k)(Kernels *, const TopK *);
    /* Sets *gradient_norm to the Euclidean norm of all the segments' gradients. */
    void (*gradient_norm)(Kernels *, const AdamW *);
    void (*adamw)(Kernels *, const AdamW *);
};

/* Both return NULL and fill `error` on failure. */
Kernels *kernels_open_cpu(const KernelsOptions *options, KernelsError *error);
/* Loads fthpo-cuda.so from `module_path` for good, and opens the first visible GPU. */
Kernels *kernels_open_cuda(const char *module_path, const KernelsOptions *options,
                           KernelsError *error);

/* The module's one export. It refuses a caller whose KERNELS_LAYOUT is not its own. */
Kernels *fthpo_cuda_open(size_t layout, const KernelsOptions *options, KernelsError *error);
#define KERNELS_LAYOUT (sizeof(Kernels) << 32 | sizeof(Attention) << 16 | sizeof(Norm))

static inline size_t precision_bytes(Precision precision) {
    return precision == PRECISION_BF16 ? 2 : 4;
}

/* The address `count` elements of the table's precision past `base`. */
static inline void *kernels_at(const Kernels *kernels, const void *base, size_t count) {
    return (char *)base + count * precision_bytes(kernels->precision);
}

KERNELS_INLINE int stride_or(int stride, int width) {
    return stride ? stride : width;
}

#ifdef __cplusplus
}
#endif

#include "kernels/cpu/install.h"
#include "kernels/cpu/rows.h"

enum { PIECE_FLOATS = 2048, PIECES_A_TURN = 64 };

/* A row of an embedding table, or a short run of other parameters. */
typedef struct {
    const Segment *segment;
    size_t offset;
    int count;
    uint8_t *state; /* a row's */
} Piece;

/* Workers take turns, as the rows that have gradients lie close together. */
ALWAYS_INLINE void visit_pieces(const Worker *worker, void (*visit)(const Worker *, Piece, void *),
                                void *context) {
    const AdamW *a = worker->operation;
    size_t turn = 0;
    for (const Segment *s = a->segments; s < a->segments + a->segment_count; s++) {
        size_t width = s->row_states ? s->row_width : PIECE_FLOATS;
        for (size_t first = 0; first * width < s->count; first += PIECES_A_TURN) {
            if (turn++ % worker->count != (size_t)worker->index)
                continue;
            for (size_t i = first; i < first + PIECES_A_TURN && i * width < s->count; i++) {
                size_t left = s->count - i * width;
                visit(worker,
                      (Piece){s, s->offset + i * width, (int)(left < width ? left : width),
                              s->row_states ? s->row_states + i : NULL},
                      context);
            }
        }
    }
}

static size_t parameter_count(const AdamW *a) {
    size_t count = 0;
    for (int i = 0; i < a->segment_count; i++)
        count += a->segments[i].count;
    return count;
}

static bool has_gradient(Piece piece) {
    return !piece.state || *piece.state == ROW_HAS_GRADIENT;
}

static void add_squares(const Worker *worker, Piece piece, void *total) {
    const float *gradients = ((const AdamW *)worker->operation)->gradients + piece.offset;
    if (has_gradient(piece))
        *(double *)total += dot_rows(gradients, gradients, piece.count);
}

static void norm_share(const Worker *worker) {
    double total = 0;
    visit_pieces(worker, add_squares, &total);
    memcpy(worker->scratch, &total, sizeof total);
}

static void gradient_norm(Kernels *kernels, const AdamW *a) {
    Job job = {norm_share, a, NULL, parameter_count(a), sizeof(double) / sizeof(float)};
    *a->gradient_norm = (float)sqrt(cpu_total(kernels, cpu_run(kernels, &job)));
}

/* What a step's pieces share. */
typedef struct {
    float clip, step_size, inverse_root;
    const float *zeros;
} Step;

static void move_parameters(const AdamW *a, const Step *step, Piece piece, float decay) {
    float *p = a->parameters + piece.offset;
    float *m = a->first_moments + piece.offset, *v = a->second_moments + piece.offset;
    const float *gradients = has_gradient(piece) ? a->gradients + piece.offset : step->zeros;
    float rest1 = (float)(1 - a->beta1), rest2 = (float)(1 - a->beta2), beta2 = (float)a->beta2;
    float size = step->step_size * piece.segment->rate_scale, epsilon = a->epsilon;
    float clip = step->clip, inverse_root = step->inverse_root;
    SIMD_FOR (int i = 0; i < piece.count; i++) {
        float g = gradients[i] * clip;
        float first = m[i] + (g - m[i]) * rest1, second = v[i] * beta2 + g * g * rest2;
        p[i] = p[i] * decay - size * first / (sqrtf(second) * inverse_root + epsilon);
        m[i] = first;
        v[i] = second;
    }
}

static void update(const Worker *worker, Piece piece, void *step) {
    const AdamW *a = worker->operation;
    const Segment *s = piece.segment;
    float *p = a->parameters + piece.offset;
    float decay = (float)(1 - (double)a->rate * s->rate_scale * s->weight_decay);
    if (piece.state && *piece.state == ROW_UNTOUCHED) {
        if (decay != 1)
            scale_row(p, p, decay, 0, piece.count);
        return;
    }
    move_parameters(a, step, piece, decay);
    if (has_gradient(piece) && !s->keep_gradient)
        zero_row(a->gradients + piece.offset, piece.count);
    if (piece.state)
        *piece.state = ROW_HAS_MOMENTS;
    else
        write_row(rows_at(worker, a->working, piece.count, 1), piece.offset, p);
}

static int widest_row(const AdamW *a) {
    int width = 1;
    for (int i = 0; i < a->segment_count; i++)
        width = max_int(width, a->segments[i].row_width);
    return width;
}

static void update_share(const Worker *worker) {
    const AdamW *a = worker->operation;
    float clip = a->max_norm > 0 ? a->max_norm / (*a->gradient_norm + 1e-6f) : 1;
    Step step = {
        .clip = clip > 1 ? 1 : clip,
        .step_size = (float)(a->rate / (1 - pow(a->beta1, a->step))),
        .inverse_root = (float)(1 / sqrt(1 - pow(a->beta2, a->step))),
        .zeros = zero_row(worker->scratch, widest_row(a)),
    };
    visit_pieces(worker, update, &step);
}

static void adamw(Kernels *kernels, const AdamW *a) {
    cpu_run(kernels, &(Job){update_share, a, NULL, parameter_count(a), widest_row(a)});
}

void ISA_NAME(install_adamw)(Kernels *kernels) {
    kernels->gradient_norm = gradient_norm;
    kernels->adamw = adamw;
}

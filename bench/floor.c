/* The hardware floor of a training step: the time of a model's matrix products alone, forward
 * and backward, each layer with weights of its own. Prints one line of JSON. */
#include <glib.h>
#include <stdio.h>
#include <time.h>

#include "kernels/kernels.h"

typedef struct {
    int hidden, intermediate, layers, tokens, texts, targets, vocabulary, threads, steps;
    gboolean fp32, forward_only;
    char *cuda_module;
} Settings;

typedef struct {
    Kernels *kernels;
    const Settings *settings;
    void *weights, *x, *y, *dx;
    float *gradients;
    size_t offset; /* of the next layer's weights */
    double flop;
} Step;

static bool parse_settings(Settings *s, int argc, char **argv) {
    *s = (Settings){.hidden = 384, .intermediate = 1536, .layers = 6, .tokens = 608, .steps = 10};
    const GOptionEntry entries[] = {
        {"hidden", 0, 0, G_OPTION_ARG_INT, &s->hidden, "Hidden size (384)", "N"},
        {"intermediate", 0, 0, G_OPTION_ARG_INT, &s->intermediate, "Feed-forward size (1536)", "N"},
        {"layers", 0, 0, G_OPTION_ARG_INT, &s->layers, "Layers (6)", "N"},
        {"tokens", 0, 0, G_OPTION_ARG_INT, &s->tokens, "Tokens in a batch (608)", "N"},
        {"texts", 0, 0, G_OPTION_ARG_INT, &s->texts,
         "Texts in a batch: the last layer then serves only their first tokens", "N"},
        {"targets", 0, 0, G_OPTION_ARG_INT, &s->targets,
         "Target tokens, for a decoder as deep as the encoder", "N"},
        {"vocabulary", 0, 0, G_OPTION_ARG_INT, &s->vocabulary, "The decoder's outputs", "N"},
        {"threads", 0, 0, G_OPTION_ARG_INT, &s->threads, "CPU threads (all)", "N"},
        {"steps", 0, 0, G_OPTION_ARG_INT, &s->steps, "Steps to take the fastest of (10)", "N"},
        {"fp32", 0, 0, G_OPTION_ARG_NONE, &s->fp32, "Use fp32 even where there is bf16"},
        {"forward-only", 0, 0, G_OPTION_ARG_NONE, &s->forward_only, "Time evaluation"},
        {"cuda", 0, 0, G_OPTION_ARG_FILENAME, &s->cuda_module, "Run on the GPU", "MODULE"},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("- time a step's products alone");
    g_autoptr(GError) error = NULL;
    g_option_context_add_main_entries(context, entries, NULL);
    if (g_option_context_parse(context, &argc, &argv, &error) && argc == 1 && s->hidden > 0 &&
        s->intermediate > 0 && s->layers > 0 && s->tokens > 0 && s->steps > 0 && s->texts >= 0 &&
        s->texts <= s->tokens && s->targets >= 0 && (s->targets > 0) == (s->vocabulary > 0))
        return true;
    g_printerr("%s; see --help\n",
               error ? error->message
                     : "give only options, with positive sizes and no more texts than tokens");
    return false;
}

static void linear(Step *step, int rows, int in, int out) {
    Kernels *k = step->kernels;
    void *w = kernels_at(k, step->weights, step->offset);
    const Product products[] = {
        {rows, out, in, step->x, w, step->y, .transpose_b = true},
        {rows, in, out, step->y, w, step->dx},
        {out, in, rows, step->y, step->x, step->gradients + step->offset, .transpose_a = true,
         .c_is_float = true},
    };
    for (int i = 0; i < (step->settings->forward_only ? 1 : 3); i++) {
        k->product(k, &products[i]);
        step->flop += 2.0 * rows * in * out;
    }
    step->offset += (size_t)in * out;
}

static void run_decoder(Step *step) {
    const Settings *s = step->settings;
    for (int layer = 1; layer <= s->layers; layer++) {
        linear(step, s->targets, s->hidden, 3 * s->hidden);
        linear(step, s->tokens, s->hidden, 2 * s->hidden);
        for (int square = 0; square < 3; square++) /* two outputs, and the cross query */
            linear(step, s->targets, s->hidden, s->hidden);
        linear(step, s->targets, s->hidden, s->intermediate);
        linear(step, s->targets, s->intermediate, s->hidden);
    }
    linear(step, s->targets, s->hidden, s->vocabulary);
}

static void run_step(Step *step) {
    const Settings *s = step->settings;
    step->offset = 0, step->flop = 0;
    for (int layer = 1; layer <= s->layers; layer++) {
        int rows = layer == s->layers && s->texts ? s->texts : s->tokens;
        linear(step, s->tokens, s->hidden, (rows == s->tokens ? 3 : 2) * s->hidden);
        if (rows != s->tokens)
            linear(step, rows, s->hidden, s->hidden);
        linear(step, rows, s->hidden, s->hidden);
        linear(step, rows, s->hidden, s->intermediate);
        linear(step, rows, s->intermediate, s->hidden);
    }
    if (s->targets > 0)
        run_decoder(step);
}

/* Zeros draw less power than real values, and so can run at a higher clock. */
static void *random_block(Kernels *k, size_t count) {
    float *wide = k->allocate(k, count * sizeof(float));
    void *block = wide ? k->allocate(k, count * precision_bytes(k->precision)) : NULL;
    if (block) {
        g_autofree float *host = g_new(float, count);
        for (size_t i = 0; i < count; i++)
            host[i] = (float)dropout_mix(i) / 0x1p31f - 1;
        k->upload(k, wide, host, count * sizeof(float));
        k->convert(k, block, wide, count);
    }
    k->release(k, wide);
    return block;
}

static double now_ms(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Returns what went wrong, or NULL. */
static const char *time_steps(Step *step) {
    Kernels *k = step->kernels;
    double wall_ms = G_MAXDOUBLE, cpu_ms = G_MAXDOUBLE;
    for (int i = 0; i < step->settings->steps; i++) {
        double wall_start_ms = now_ms(CLOCK_MONOTONIC),
               cpu_start_ms = now_ms(CLOCK_PROCESS_CPUTIME_ID);
        run_step(step);
        if (!k->synchronize(k))
            return k->error.message;
        wall_ms = MIN(wall_ms, now_ms(CLOCK_MONOTONIC) - wall_start_ms);
        cpu_ms = MIN(cpu_ms, now_ms(CLOCK_PROCESS_CPUTIME_ID) - cpu_start_ms);
    }
    printf("{\"device\": \"%s\", \"precision\": \"%s\", \"threads\": %d, \"gflop\": %.3f, "
           "\"step_ms\": %.3f, \"cpu_ms\": %.3f, \"gflop_per_s\": %.1f}\n",
           k->device_name, k->precision == PRECISION_BF16 ? "bf16" : "fp32", k->threads,
           step->flop / 1e9, wall_ms, cpu_ms, step->flop / 1e6 / wall_ms);
    return NULL;
}

static const char *measure(Kernels *k, const Settings *s) {
    size_t weights = (size_t)s->layers * s->hidden * (4L * s->hidden + 2L * s->intermediate);
    if (s->targets > 0)
        weights = 2 * weights + (size_t)s->hidden * (4L * s->layers * s->hidden + s->vocabulary);
    size_t activations =
        MAX((size_t)MAX(s->tokens, s->targets) * MAX(3L * s->hidden, s->intermediate),
            (size_t)s->targets * s->vocabulary);
    Step step = {k,
                 s,
                 random_block(k, weights),
                 random_block(k, activations),
                 random_block(k, activations),
                 random_block(k, activations),
                 k->allocate(k, weights * sizeof(float))};
    bool fits = step.weights && step.x && step.y && step.dx && step.gradients;
    const char *failure = fits ? time_steps(&step) : "this shape doesn't fit in memory";
    void *blocks[] = {step.weights, step.x, step.y, step.dx, step.gradients};
    for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++)
        k->release(k, blocks[i]);
    return failure;
}

int main(int argc, char **argv) {
    Settings settings;
    if (!parse_settings(&settings, argc, argv))
        return 2;
    g_autofree char *module = settings.cuda_module;
    KernelsOptions options = {.bf16 = !settings.fp32, .threads = settings.threads};
    KernelsError error;
    Kernels *kernels =
        module ? kernels_open_cuda(module, &options, &error) : kernels_open_cpu(&options, &error);
    const char *failure = kernels ? measure(kernels, &settings) : error.message;
    if (failure)
        g_printerr("%s\n", failure);
    if (kernels)
        kernels->close(kernels);
    return failure != NULL;
}

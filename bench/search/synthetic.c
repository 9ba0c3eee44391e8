/* Made-up fine-tuning runs. Progress comes from the rate and the number of steps; a high rate is
 * quick but ends worse, and diverges in the end; warm-up delays a run; long runs overfit. */
#include "bench/search/problem.h"

#include "search/random.h"

enum { INSTANCES = 12, EPOCHS = 10, SAMPLED_RUNS = 1000 };

typedef struct {
    Random identity;
    double ideal_rate, ideal_decay; /* as positions from 0 to 1 */
    double speed, steepness, overfitting, noise;
    double model_floors[3], model_speeds[3];
    bool is_accuracy;
} Task;

static const char space_text[] =
    "{\"rate\": {\"loguniform\": [1e-6, 1e-2]}, \"batch\": {\"choice\": [8, 16, 32, 64]},"
    " \"warmup\": {\"uniform\": [0, 0.3]}, \"decay\": {\"uniform\": [0, 1]},"
    " \"model\": {\"choice\": [\"a\", \"b\", \"c\"]}}";

static double error_after(const Task *task, const Json *params, int epoch) {
    int model = *json_string(params, "model", "a") - 'a';
    double decay = json_number(params, "decay", 0), batch = json_number(params, "batch", 0);
    double excess = log10(json_number(params, "rate", 0)) + 6 - 4 * task->ideal_rate;
    double warmup = EPOCHS * json_number(params, "warmup", 0);
    double heat = excess - 0.5 * log10(batch / 16) - 0.15 * warmup;
    if (heat > 1.3)
        return NAN;
    double effort = epoch < warmup ? epoch * epoch / (2 * warmup) : epoch - warmup / 2;
    double progress =
        effort * task->speed * task->model_speeds[model] * pow(10, 0.8 * excess) * sqrt(16 / batch);
    double floor = task->model_floors[model] + 0.12 * pow(fmax(heat + 0.4, 0), 2) +
                   0.06 * pow(decay - task->ideal_decay, 2);
    return floor + (1 - floor) / (1 + pow(progress, task->steepness)) +
           task->overfitting * (1 - decay / 2) * log1p(progress / 30);
}

static double task_value(void *data, const Json *params, G_GNUC_UNUSED int64_t seed, int epoch) {
    const Task *task = data;
    g_autofree char *text = json_print(params);
    Random run = random_stream(task->identity, g_str_hash(text)), point = random_stream(run, epoch);
    double error = error_after(task, params, epoch) *
                   exp(task->noise * (random_normal(&run) + random_normal(&point)));
    return task->is_accuracy && !isnan(error) ? fmax(1 - 0.7 * error, 0.3) : error;
}

static Task *task_new(int instance) {
    Random random = random_stream(1, instance);
    Task *task = g_new(Task, 1);
    task->identity = random_bits(&random);
    task->is_accuracy = instance % 2;
    task->steepness = 1 + instance % 3;
    task->ideal_rate = 0.3 + 0.5 * random_uniform(&random);
    task->ideal_decay = random_uniform(&random);
    task->speed = 0.7 * pow(6, random_uniform(&random));
    task->overfitting = 0.1 * random_uniform(&random);
    task->noise = 0.005 * pow(8, random_uniform(&random));
    for (int model = 0; model < 3; model++) {
        task->model_floors[model] = 0.15 + 0.1 * random_uniform(&random);
        task->model_speeds[model] = pow(3, random_uniform(&random) - 0.5);
    }
    return task;
}

static void measure_scale(Problem *problem) {
    Error error;
    Space space = {0};
    space_read(&space, problem->space, &error);
    double scores[SAMPLED_RUNS], setting[SPACE_MAX_PARAMETERS];
    Random random = 1;
    for (int count = 0; count < SAMPLED_RUNS; count += !isnan(scores[count])) {
        for (int d = 0; d < space.count; d++)
            setting[d] = parameter_value(&space.parameters[d], random_uniform(&random));
        g_autoptr(Json) params = space_params(&space, setting);
        scores[count] = NAN;
        for (int epoch = 1; epoch <= EPOCHS; epoch++)
            scores[count] = (problem->maximize ? fmax : fmin)(
                scores[count], task_value(problem->curves.data, params, 0, epoch));
    }
    problem_set_scale(problem, scores, SAMPLED_RUNS);
    space_clear(&space);
}

void problems_add_synthetic(GPtrArray *problems) {
    for (int instance = 0; instance < INSTANCES; instance++) {
        Error error;
        Task *task = task_new(instance);
        Problem *problem = g_new(Problem, 1);
        *problem = (Problem){.name = g_strdup_printf("synthetic-%d", instance + 1),
                             .space = json_parse(space_text, -1, &error),
                             .maximize = task->is_accuracy,
                             .curves = {.value = task_value, .epochs = EPOCHS, .data = task},
                             .free_data = g_free};
        measure_scale(problem);
        g_ptr_array_add(problems, problem);
    }
}

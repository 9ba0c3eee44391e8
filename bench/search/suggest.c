/* Prints the CPU time of one suggestion, by sampler, for histories of several sizes. */
#include <stdio.h>
#include <time.h>

#include "search/history.h"
#include "search/plan.h"
#include "search/random.h"

enum { TIMED = 20 };

static double cpu_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Where the search stops trials early, all but every fourth are stopped after 3 of 10 epochs. */
static void add_result(Study *study, const Json *params) {
    double loss = 0;
    JSON_EACH (value, params)
        loss += sin(5 * value->valuedouble) + value->valuedouble;
    int number = study_add(study, params, 0);
    bool stopped = study->spec->early_stopping != STOPPING_NONE && number % 4 != 0;
    for (int epoch = 1; epoch <= (stopped ? 3 : 10); epoch++)
        study_report(study, number, epoch, loss + 1.0 / epoch);
    study_set_state(study, number, stopped ? TRIAL_PRUNED : TRIAL_COMPLETED, FAILURE_NONE);
}

static void add_random_results(Study *study, const Space *space, int count) {
    Random random = 1;
    while (study_count(study) < count) {
        double setting[SPACE_MAX_PARAMETERS];
        for (int d = 0; d < space->count; d++)
            setting[d] = random_uniform(&random);
        g_autoptr(Json) params = space_params(space, setting);
        add_result(study, params);
    }
}

static double suggestion_ms(const char *method, int parameters, int trials) {
    g_autoptr(GString) text = g_string_new("{external: true, objective: loss, trials: 1000000");
    g_string_append_printf(text, ", epochs: 10, %s, space: {", method);
    for (int d = 0; d < parameters; d++)
        g_string_append_printf(text, "x%d: {uniform: [0, 1]}, ", d);
    Error error;
    g_autoptr(Spec) spec = spec_parse(&(SpecSource){g_string_append(text, "}}")->str, -1}, &error);
    g_autoptr(Study) study = study_new(spec);
    add_random_results(study, &spec->space, trials);
    double start_ms = cpu_ms();
    for (int i = 0; i < TIMED; i++) {
        g_autoptr(Json) params = plan_next(study).params;
        add_result(study, params);
    }
    return (cpu_ms() - start_ms) / TIMED;
}

int main(void) {
    static const char *const methods[] = {"sampler: auto", "early_stopping: none", "sampler: tpe"};
    puts("| Milliseconds a suggestion, after | 100 trials | 1,000 | 10,000 |\n| --- | --- | --- | "
         "--- |");
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        for (int parameters = 4; parameters <= 16; parameters *= 4) {
            printf("| `%s`, %d parameters |", methods[i], parameters);
            for (int trials = 100; trials <= 10000; trials *= 10)
                printf(" %.2f |", suggestion_ms(methods[i], parameters, trials));
            puts("");
        }
    return 0;
}

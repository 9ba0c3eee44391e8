/* How a search's trials divide machines of other sizes than this one. */
#include "scheduler/core/need.h"
#include "tests/support/support.h"

#define BUILT_IN "finetune: {model: scratch, train: t.csv}\n"
#define SCRIPT "command: a\nobjective: loss\nspace: {x: {uniform: [0, 1]}}\n"

static Need need_on(int cores, const char *text) {
    Error error;
    Machine *machine = machine_new();
    machine->memory_mib = 1 << 20;
    for (int id = 0; id < cores; id++)
        machine_add_core(machine, id);
    g_autoptr(Spec) spec = spec_parse(&(SpecSource){.text = text, .length = -1}, &error);
    Need need;
    assert_ok(spec && need_of(machine, spec, false, &need, &error), error);
    machine_free(machine);
    return need;
}

static const struct {
    int cores;
    const char *spec;
    int threads;
} splits[] = {
    {2, BUILT_IN "trials: 20", 1},  {2, BUILT_IN "trials: 3", 2},
    {2, BUILT_IN "trials: 2", 1},   {2, BUILT_IN "trials: 3\nparallel: 2", 1},
    {2, SCRIPT "trials: 3", 1},     {16, BUILT_IN "trials: 18\nearly_stopping: none", 2},
    {16, BUILT_IN "trials: 20", 2}, {16, BUILT_IN "max_time: 1h", 1},
    {16, BUILT_IN "trials: 1", 16},
};

START_TEST(threads_go_where_trials_would_leave_cores_idle) {
    ck_assert_int_eq(need_on(splits[_i].cores, splits[_i].spec).threads, splits[_i].threads);
}
END_TEST

START_TEST(the_trials_that_run_at_once_fit_the_cores) {
    for (int cores = 1; cores <= 96; cores += 5)
        for (int trials = 1; trials < 200; trials += 1 + trials / 4) {
            Need need = need_on(cores, test_format(BUILT_IN "trials: %d", trials));
            int64_t used = MIN(need.parallel, trials) * need.threads;
            ck_assert_msg(used <= cores && 2 * used > cores, "%d cores, %d trials", cores, trials);
        }
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("need");
    TCase *tests = test_case(suite, "need");
    tcase_add_loop_test(tests, threads_go_where_trials_would_leave_cores_idle, 0,
                        G_N_ELEMENTS(splits));
    tcase_add_test(tests, the_trials_that_run_at_once_fit_the_cores);
    return suite;
}

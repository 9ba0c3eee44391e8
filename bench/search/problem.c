#include "bench/search/problem.h"

#include <math.h>

#include "search/statistics.h"

static void problem_free(gpointer data) {
    Problem *problem = data;
    if (problem->free_data)
        problem->free_data(problem->curves.data);
    cJSON_Delete(problem->space);
    g_free(problem->name);
    g_free(problem);
}

GPtrArray *problems_new(void) {
    return g_ptr_array_new_with_free_func(problem_free);
}

void problem_set_scale(Problem *problem, double *scores, int count) {
    statistics_sort(scores, count);
    problem->best = scores[problem->maximize ? count - 1 : 0];
    problem->typical = (scores[(count - 1) / 2] + scores[count / 2]) / 2;
}

double problem_regret(const Problem *problem, double value) {
    if (isnan(problem->typical))
        return value - problem->best;
    double regret = (value - problem->best) / (problem->typical - problem->best);
    return isnan(value) ? 1 : CLAMP(regret, 0, 1);
}

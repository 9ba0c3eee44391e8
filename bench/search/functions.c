/* The standard test functions of global optimisation, on the unit cube. */
#include "bench/search/problem.h"

#include <math.h>

enum { WELLS = 4, MAX_AXES = 6 };

typedef struct {
    const char *name;
    int axes;
    double least;
    double steepness[WELLS][MAX_AXES], centres[WELLS][MAX_AXES]; /* of a Hartmann function */
} Function;

static const Function functions[] = {
    {"branin", 2, 0.39788735772973816},
    {"hartmann-3",
     3,
     -3.862779787332663,
     {{3, 10, 30}, {0.1, 10, 35}, {3, 10, 30}, {0.1, 10, 35}},
     {{3689, 1170, 2673}, {4699, 4387, 7470}, {1091, 8732, 5547}, {381, 5743, 8828}}},
    {"hartmann-6",
     6,
     -3.322368011415515,
     {{10, 3, 17, 3.5, 1.7, 8},
      {0.05, 10, 17, 0.1, 8, 14},
      {3, 3.5, 1.7, 10, 17, 8},
      {17, 8, 0.05, 10, 0.1, 14}},
     {{1312, 1696, 5569, 124, 8283, 5886},
      {2329, 4135, 8307, 3736, 1004, 9991},
      {2348, 1451, 3522, 2883, 3047, 6650},
      {4047, 8828, 8732, 5743, 1091, 381}}}};

static double branin(const double *unit) {
    double x = 15 * unit[0] - 5, y = 15 * unit[1];
    return pow(y - 5.1 * x * x / (4 * G_PI * G_PI) + 5 * x / G_PI - 6, 2) +
           10 * (1 - 1 / (8 * G_PI)) * cos(x) + 10;
}

static double hartmann(const Function *function, const double *unit) {
    static const double depths[WELLS] = {1, 1.2, 3, 3.2};
    double sum = 0;
    for (int i = 0; i < WELLS; i++) {
        double distance = 0;
        for (int d = 0; d < function->axes; d++)
            distance +=
                function->steepness[i][d] * pow(unit[d] - 1e-4 * function->centres[i][d], 2);
        sum -= depths[i] * exp(-distance);
    }
    return sum;
}

static double function_value(void *data, const Json *params, G_GNUC_UNUSED int64_t seed,
                             G_GNUC_UNUSED int epoch) {
    const Function *function = data;
    double unit[MAX_AXES] = {0}, *next = unit;
    JSON_EACH (value, params)
        *next++ = value->valuedouble;
    return function->axes == 2 ? branin(unit) : hartmann(function, unit);
}

void problems_add_functions(GPtrArray *problems) {
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        Problem *problem = g_new(Problem, 1);
        *problem = (Problem){
            .name = g_strdup(functions[i].name),
            .space = json_object(),
            .best = functions[i].least,
            .typical = NAN,
            .curves = {.value = function_value, .epochs = 1, .data = (void *)&functions[i]}};
        for (char name[] = "x0"; name[1] - '0' < functions[i].axes; name[1]++)
            json_set_string(problem->space, name, "uniform(0, 1)");
        g_ptr_array_add(problems, problem);
    }
}

/* The standard test functions of global optimisation, on the unit cube. */
#include "bench/search/problem.h"

#include <math.h>

enum { MAX_AXES = 10 };

static double branin(const double *unit) {
    double x = 15 * unit[0] - 5, y = 15 * unit[1];
    return pow(y - 5.1 * x * x / (4 * G_PI * G_PI) + 5 * x / G_PI - 6, 2) +
           10 * (1 - 1 / (8 * G_PI)) * cos(x) + 10;
}

static double item(const Json *list, int index) {
    return cJSON_GetNumberValue(cJSON_GetArrayItem(list, index));
}

static double hartmann(const Json *function, const double *unit) {
    double sum = 0;
    for (int i = 0; i < cJSON_GetArraySize(json_get(function, "depths")); i++) {
        const Json *steepness = cJSON_GetArrayItem(json_get(function, "steepness"), i);
        const Json *centre = cJSON_GetArrayItem(json_get(function, "centres"), i);
        double distance = 0;
        for (int d = 0; d < json_int(function, "axes", 0); d++)
            distance += item(steepness, d) * pow(unit[d] - item(centre, d), 2);
        sum -= item(json_get(function, "depths"), i) * exp(-distance);
    }
    return sum;
}

static double function_value(void *function, const Json *params, G_GNUC_UNUSED int64_t seed,
                             G_GNUC_UNUSED int epoch) {
    double unit[MAX_AXES] = {0}, *next = unit;
    JSON_EACH (value, params)
        *next++ = value->valuedouble;
    return json_get(function, "centres") ? hartmann(function, unit) : branin(unit);
}

bool problems_add_functions(GPtrArray *problems, const char *path, Error *error) {
    g_autoptr(Json) functions = json_read_file(path, error);
    JSON_EACH (function, functions) {
        Problem *problem = g_new(Problem, 1);
        *problem =
            (Problem){.name = g_strdup(function->string),
                      .space = json_object(),
                      .best = json_number(function, "least", NAN),
                      .typical = NAN,
                      .curves = {.value = function_value, .epochs = 1, .data = json_copy(function)},
                      .free_data = (GDestroyNotify)cJSON_Delete};
        for (char name[] = "x0"; name[1] - '0' < MIN(json_int(function, "axes", 0), MAX_AXES);
             name[1]++)
            json_set_string(problem->space, name, "uniform(0, 1)");
        g_ptr_array_add(problems, problem);
    }
    return functions != NULL;
}

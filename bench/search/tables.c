/* A table is {"direction", "space", "rows": [{"params", "curve"}]}. A trial gets the curve of the
 * nearest row, with each parameter scaled to [0, 1]. */
#include "bench/search/problem.h"

#include <glob.h>
#include <math.h>
#include <string.h>

enum { EPOCHS = 10, MAX_AXES = 8 };

typedef struct {
    double place[MAX_AXES];
    double curve[EPOCHS];
} Row;

typedef struct {
    Space space;
    GArray *rows;
} Table;

static void table_free(gpointer data) {
    Table *table = data;
    space_clear(&table->space);
    g_array_unref(table->rows);
    g_free(table);
}

static void locate(const Space *space, const Json *params, double *place) {
    double setting[MAX_AXES];
    space_setting(space, params, setting);
    for (int d = 0; d < space->count; d++) {
        const Parameter *axis = &space->parameters[d];
        place[d] = axis->choices ? setting[d] / fmax(axis->high, 1)
                                 : parameter_position(axis, json_number(params, axis->name, NAN));
    }
}

static double table_value(void *data, const Json *params, G_GNUC_UNUSED int64_t seed, int epoch) {
    const Table *table = data;
    double place[MAX_AXES], least = INFINITY, value = NAN;
    locate(&table->space, params, place);
    for (guint i = 0; i < table->rows->len; i++) {
        const Row *row = &g_array_index(table->rows, Row, i);
        double distance = 0;
        for (int d = 0; d < table->space.count; d++) {
            double apart = row->place[d] - place[d];
            distance += table->space.parameters[d].ordered ? apart * apart : apart != 0;
        }
        if (distance < least) {
            least = distance;
            value = row->curve[epoch - 1];
        }
    }
    return value;
}

static void read_rows(Problem *problem, Table *table, const Json *rows) {
    g_autoptr(GArray) scores = g_array_new(false, false, sizeof(double));
    JSON_EACH (given, rows) {
        Row row;
        double score = NAN;
        locate(&table->space, json_get(given, "params"), row.place);
        for (int i = 0; i < problem->curves.epochs; i++) {
            int point = (i + 1) * EPOCHS / problem->curves.epochs - 1;
            row.curve[i] =
                cJSON_GetNumberValue(cJSON_GetArrayItem(json_get(given, "curve"), point));
            score = (problem->maximize ? fmax : fmin)(score, row.curve[i]);
        }
        g_array_append_val(table->rows, row);
        if (isnan(score))
            score = problem->maximize ? -INFINITY : INFINITY;
        g_array_append_val(scores, score);
    }
    problem_set_scale(problem, (double *)scores->data, (int)scores->len);
}

static bool add_table(GPtrArray *problems, const char *path, int epochs, Error *error) {
    g_autoptr(Json) file = json_read_file(path, error);
    if (!file)
        return false;
    Table *table = g_new0(Table, 1);
    table->rows = g_array_new(false, false, sizeof(Row));
    Problem *problem = g_new(Problem, 1);
    *problem = (Problem){
        .name = g_path_get_basename(path),
        .space = json_take(file, "space"),
        .maximize = g_str_equal(json_string(file, "direction", ""), "maximize"),
        .curves = {.value = table_value, .epochs = CLAMP(epochs, 2, EPOCHS), .data = table},
        .free_data = table_free};
    *strrchr(problem->name, '.') = '\0';
    g_ptr_array_add(problems, problem);
    if (!space_read(&table->space, problem->space, error))
        return error_prefix(error, "%s", path);
    if (table->space.count > MAX_AXES || !json_first(json_get(file, "rows")))
        return error_set(error, ERROR_INPUT, "%s needs rows, and at most 8 parameters", path);
    read_rows(problem, table, json_get(file, "rows"));
    return true;
}

bool problems_add_tables(GPtrArray *problems, const char *folder, int epochs, Error *error) {
    g_autofree char *pattern = g_build_filename(folder, "*.json", NULL);
    glob_t found;
    bool ok = glob(pattern, 0, NULL, &found) == 0 ||
              error_set(error, ERROR_NOT_FOUND, "%s holds no tables of curves", folder);
    for (size_t i = 0; ok && i < found.gl_pathc; i++)
        ok = add_table(problems, found.gl_pathv[i], epochs, error);
    globfree(&found);
    return ok;
}

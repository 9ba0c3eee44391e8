#include "search/parameter.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "search/keys.h"

enum { SHOWN_DIGITS = 6, EXACT_DIGITS = 14 };
#define LARGEST_BOUND 1e15

static const char *const forms[] = {"uniform", "loguniform", "int", "choice", "step", NULL};

static int compare_numbers(const void *a, const void *b) {
    double x = (*(const Json *const *)a)->valuedouble, y = (*(const Json *const *)b)->valuedouble;
    return (x > y) - (x < y);
}

static bool read_choices(Parameter *parameter, const Json *list, const char *field, Error *error) {
    int count = cJSON_IsArray(list) ? cJSON_GetArraySize(list) : 0;
    if (count < 1 || count > PARAMETER_MAX_CHOICES)
        return error_in_field(error, field, "choice takes a list of 1 to 10,000 values");
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    parameter->choices = g_new(const Json *, count);
    int mappings = 0, index = 0;
    JSON_EACH (choice, list) {
        char *text = json_print(choice);
        if (!g_hash_table_add(seen, text))
            return error_in_field(error, field, "%.100s is listed twice; keep one", text);
        parameter->choices[index++] = choice;
        parameter->ordered &= cJSON_IsNumber(choice);
        mappings += cJSON_IsObject(choice);
    }
    if (mappings > 0 && mappings < count)
        return error_in_field(error, field, "make every choice a mapping, or none of them");
    if (parameter->ordered)
        qsort(parameter->choices, count, sizeof(Json *), compare_numbers);
    parameter->step = 1;
    parameter->levels = count;
    parameter->high = count - 1;
    return true;
}

static bool read_bounds(Parameter *parameter, const Json *list, const char *field, Error *error) {
    double low = parameter->low = cJSON_GetNumberValue(cJSON_GetArrayItem(list, 0));
    double high = parameter->high = cJSON_GetNumberValue(cJSON_GetArrayItem(list, 1));
    if (!cJSON_IsArray(list) || cJSON_GetArraySize(list) != 2 || isnan(low + high))
        return error_in_field(error, field, "%s takes two numbers, as in {%s: [1, 8]}",
                              list->string, list->string);
    if (low >= high)
        return error_in_field(
            error, field, "the first bound must be below the second; {choice: [%g]} fixes a value",
            low);
    if (low < -LARGEST_BOUND || high > LARGEST_BOUND)
        return error_in_field(error, field, "the bounds must lie between -1e15 and 1e15");
    if (parameter->kind == PARAMETER_LOGUNIFORM && low <= 0)
        return error_in_field(
            error, field, "loguniform takes the values themselves, above 0, as in [1e-6, 1e-4]");
    if (parameter->kind == PARAMETER_INT && (low != trunc(low) || high != trunc(high)))
        return error_in_field(error, field, "int takes whole numbers; use uniform for fractions");
    return true;
}

static bool read_step(Parameter *parameter, const Json *given, const char *field, Error *error) {
    bool whole = parameter->kind == PARAMETER_INT;
    double width = parameter->high - parameter->low;
    double step = parameter->step = given ? cJSON_GetNumberValue(given) : whole;
    parameter->levels = step > 0 ? floor(width / step + 1e-9) + 1 : INFINITY;
    if (given && !(parameter->levels >= 2 && parameter->levels <= LARGEST_BOUND))
        return error_in_field(error, field, "step must be above 0, and no more than the range, %g",
                              width);
    return !whole || step == trunc(step) ||
           error_in_field(error, field, "the step of an int must be a whole number");
}

bool parameter_read(Parameter *parameter, const Json *member, Error *error) {
    g_autofree char *field = keys_path("space", member->string);
    *parameter = (Parameter){.name = member->string, .ordered = true};
    if (cJSON_IsObject(member) && !keys_known(member, field, forms, error))
        return false;
    const Json *step = json_get(member, "step");
    if (!cJSON_IsObject(member) || cJSON_GetArraySize(member) != 1 + (step != NULL))
        return error_in_field(error, field,
                              "write one of {choice: [16, 32]}, {uniform: [0, 1]}, {loguniform: "
                              "[1e-6, 1e-4]} and {int: [2, 8]}");
    while (!json_get(member, forms[parameter->kind]))
        parameter->kind++;
    const Json *list = json_get(member, forms[parameter->kind]);
    if (parameter->kind != PARAMETER_CHOICE)
        return read_bounds(parameter, list, field, error) &&
               read_step(parameter, step, field, error);
    return step ? error_in_field(error, field, "step goes with a range, not with a choice")
                : read_choices(parameter, list, field, error);
}

void parameter_clear(Parameter *parameter) {
    g_clear_pointer(&parameter->choices, g_free);
}

/* The double that the shortest decimal of so many digits stands for: 0.3, not 0.30000000000000004.
 */
static double round_to_digits(double value, int digits) {
    char format[16], text[G_ASCII_DTOSTR_BUF_SIZE];
    snprintf(format, sizeof format, "%%.%dg", CLAMP(digits, 1, 17));
    return g_ascii_strtod(g_ascii_formatd(text, sizeof text, format, value), NULL);
}

static int magnitude(double value) {
    return (int)floor(log10(fabs(value)));
}

double parameter_level(const Parameter *parameter, double level) {
    double offset = level * parameter->step, value = parameter->low + offset;
    if (value == trunc(value) || level == 0)
        return value;
    /* Next to zero, the sum's rounding error is as large as that of its terms. */
    int digits = EXACT_DIGITS + magnitude(value) - magnitude(fabs(parameter->low) + offset);
    return digits > 0 ? fmin(round_to_digits(value, digits), parameter->high) : 0;
}

static double scaled(const Parameter *parameter, double value) {
    return parameter->kind == PARAMETER_LOGUNIFORM ? log(value) : value;
}

/* The ends of the range, half a step beyond a discrete parameter's first and last values. */
static void edges(const Parameter *parameter, double *from, double *to) {
    double half = parameter->step / 2, low = parameter->low;
    bool is_log = parameter->kind == PARAMETER_LOGUNIFORM;
    *from = scaled(parameter, is_log ? fmax(low - half, low / 2) : low - half);
    *to = scaled(parameter, half > 0 ? low + (2 * parameter->levels - 1) * half : parameter->high);
}

double parameter_position(const Parameter *parameter, double value) {
    double from, to;
    edges(parameter, &from, &to);
    return (scaled(parameter, value) - from) / (to - from);
}

static double exact_value(const Parameter *parameter, double position) {
    double from, to;
    edges(parameter, &from, &to);
    double value = from + position * (to - from);
    return parameter->kind == PARAMETER_LOGUNIFORM ? exp(value) : value;
}

static double nearest_level(const Parameter *parameter, double position) {
    double level = round((exact_value(parameter, position) - parameter->low) / parameter->step);
    return CLAMP(level, 0, parameter->levels - 1) + 0.0;
}

double parameter_value(const Parameter *parameter, double position) {
    if (parameter->step > 0)
        return parameter_level(parameter, nearest_level(parameter, position));
    double value = exact_value(parameter, position), width = parameter->high - parameter->low;
    if (value != 0)
        value = round_to_digits(value, SHOWN_DIGITS + MAX(0, magnitude(value) - magnitude(width)));
    return CLAMP(value, parameter->low, parameter->high);
}

double parameter_snap(const Parameter *parameter, double position) {
    if (parameter->step == 0)
        return CLAMP(position, 0, 1);
    double value = parameter->low + nearest_level(parameter, position) * parameter->step;
    return parameter_position(parameter, value);
}

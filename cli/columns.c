#include "cli/columns.h"

#define LABEL_NAMES                                                                                \
    "^((gold_)?labels?|class|target|category|sentiment|intent|topic|tags|score|rating|stars|y)$"
#define TARGET_NAMES                                                                               \
    "^(target(_text)?|summary|highlights|translation|output|completion|response|ref(erence)?)$"
#define ID_NAMES "^((.*[_ ])?(id|idx|index|url|date)|unnamed.*|)$"

enum { FEWEST_TEXT_BYTES = 12, LONGEST_CLASS_BYTES = 32, MOST_CLASSES = 1000 };

typedef struct {
    const Json *columns;
    Json *roles;
} Choice;

static const char *name_of(const Json *column) {
    return json_string(column, "name", "");
}

static bool is_named(const Json *column, const char *pattern) {
    return g_regex_match_simple(pattern, name_of(column), G_REGEX_CASELESS, 0);
}

static bool is_free(const Choice *choice, const Json *column) {
    JSON_EACH (role, choice->roles)
        JSON_EACH (name, role)
            if (g_str_equal(name->valuestring, name_of(column)))
                return false;
    return !is_named(column, ID_NAMES);
}

/* Each of these scores a column for a role; 0 rules it out. */
typedef double (*Fit)(const Json *column);

static double as_text(const Json *column) {
    return json_bool(column, "numeric", false) ? 0 : json_number(column, "mean_bytes", 0);
}

static double as_prose(const Json *column) {
    bool varied = json_number(column, "distinct", 0) * 10 > json_number(column, "values", 0);
    return as_text(column) >= (varied ? FEWEST_TEXT_BYTES : LONGEST_CLASS_BYTES) ? as_text(column)
                                                                                 : 0;
}

static double as_named_target(const Json *column) {
    return is_named(column, TARGET_NAMES) ? as_prose(column) : 0;
}

static double as_named_label(const Json *column) {
    return is_named(column, LABEL_NAMES) ? 1 + is_named(column, "label") : 0;
}

static double as_flag(const Json *column) {
    return json_bool(column, "binary", false);
}

static double as_score(const Json *column) {
    bool counts_rows = json_number(column, "distinct", 0) == json_number(column, "values", 0);
    return json_bool(column, "numeric", false) && !counts_rows;
}

static double as_classes(const Json *column) {
    double distinct = json_number(column, "distinct", 0);
    bool repeats = distinct * 2 <= json_number(column, "values", 0);
    bool few = distinct >= 2 && distinct <= MOST_CLASSES;
    return repeats && few && as_text(column) < LONGEST_CLASS_BYTES ? 1 / distinct : 0;
}

/* Gives the role the free column that fits best; of equals, the first. */
static bool take(Choice *choice, const char *role, Fit fit) {
    const Json *best = NULL;
    JSON_EACH (column, choice->columns)
        if (is_free(choice, column) && fit(column) > (best ? fit(best) : 0))
            best = column;
    if (best && !json_get(choice->roles, role))
        json_add(choice->roles, role, json_array());
    if (best)
        json_push(json_get(choice->roles, role), cJSON_CreateString(name_of(best)));
    return best;
}

static bool take_flags(Choice *choice) {
    while (take(choice, "label", as_flag))
        continue;
    return json_get(choice->roles, "label");
}

static bool take_answer(Choice *choice) {
    bool named_label = false;
    JSON_EACH (column, choice->columns)
        named_label |= as_named_label(column) > 1;
    return (!named_label && take(choice, "target", as_named_target)) ||
           take(choice, "label", as_named_label) || take_flags(choice) ||
           take(choice, "label", as_classes) || take(choice, "label", as_score);
}

static int position_of(const Json *columns, const char *name) {
    int position = 0;
    JSON_EACH (column, columns) {
        if (g_str_equal(name_of(column), name))
            return position;
        position++;
    }
    return -1;
}

/* A pair keeps the file's order. */
static bool take_texts(Choice *choice) {
    if (!take(choice, "text", as_text))
        return false;
    Json *texts = json_get(choice->roles, "text");
    if (take(choice, "text", as_prose) &&
        position_of(choice->columns, texts->child->valuestring) >
            position_of(choice->columns, texts->child->next->valuestring))
        json_push(texts, cJSON_DetachItemFromArray(texts, 0));
    return true;
}

char *columns_list(const Json *columns) {
    GString *names = g_string_new(NULL);
    JSON_EACH (column, columns)
        g_string_append_printf(names, "%s%s", column == columns->child ? "" : ", ",
                               name_of(column));
    return g_string_free(names, FALSE);
}

bool columns_assign(const Json *columns, Json *roles, Error *error) {
    Choice choice = {columns, roles};
    g_autofree char *names = columns_list(columns);
    JSON_EACH (role, roles)
        JSON_EACH (name, role)
            if (position_of(columns, name->valuestring) < 0)
                return error_set(error, ERROR_INPUT, "--%s: there is no column '%s' among %s",
                                 role->string, name->valuestring, names);
    if (!json_get(roles, "label") && !json_get(roles, "target") && !take_answer(&choice))
        return error_set(error, ERROR_INPUT,
                         "no column looks like a label; give --label or --target one of %s", names);
    if (!json_get(roles, "text") && !take_texts(&choice))
        return error_set(error, ERROR_INPUT, "no column looks like text; give --text one of %s",
                         names);
    return true;
}

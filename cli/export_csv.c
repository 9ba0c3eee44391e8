#include "cli/export_csv.h"

#include <string.h>

#include "cli/format.h"
#include "cli/trial_list.h"

static const Json *whole_trial(const Json *trial) {
    return trial;
}

static const Json *parameters(const Json *trial) {
    return json_get(trial, "params");
}

/* Of the epoch that gave the objective, or else the last. */
static const Json *metrics(const Json *trial) {
    const Json *chosen = NULL;
    JSON_EACH (report, json_get(trial, "epochs")) {
        chosen = report;
        if (cJSON_Compare(json_get(report, "epoch"), json_get(trial, "best_epoch"), true))
            break;
    }
    return json_get(chosen, "metrics");
}

static const Json *failure(const Json *trial) {
    return json_get(trial, "failure");
}

static const struct {
    const char *prefix;
    const Json *(*source)(const Json *trial);
    const char *keys; /* NULL takes every key that any trial has */
} groups[] = {
    {"", whole_trial, "number rank state objective best_epoch"},
    {"params.", parameters},
    {"metrics.", metrics},
    {"", whole_trial, "seed repeats elapsed_s device model_dir"},
    {"failure.", failure, "kind message"},
};

enum { GROUPS = G_N_ELEMENTS(groups) };

static void collect_keys(Json *keys[GROUPS], const GArray *trials) {
    for (size_t g = 0; g < GROUPS; g++) {
        g_auto(GStrv) fixed = g_strsplit(groups[g].keys ? groups[g].keys : "", " ", -1);
        keys[g] = json_object();
        for (char **key = fixed; *key; key++)
            json_add(keys[g], *key, NULL);
    }
    for (guint i = 0; i < trials->len; i++) {
        g_autoptr(Json) trial = trial_list_parse(trials, i);
        for (size_t g = 0; g < GROUPS; g++)
            JSON_EACH (member, groups[g].keys ? NULL : groups[g].source(trial))
                if (!json_get(keys[g], member->string))
                    json_add(keys[g], member->string, NULL);
    }
}

static bool reads_as_formula(const char *text) {
    const char *start = text + strspn(text, " \t\r\n");
    if (*text == '\t' || *text == '\r')
        return true;
    return *start && strchr("=+-@", *start) &&
           !g_regex_match_simple("^-[0-9]+(\\.[0-9]+)?([eE][-+]?[0-9]+)?\\z", text, 0, 0);
}

static void append_text(GString *out, const char *text) {
    bool quoted = strpbrk(text, ",;\"\t\r\n");
    g_string_append(out, quoted ? "\"" : "");
    g_string_append(out, reads_as_formula(text) ? "'" : "");
    for (const char *at = text; *at; at++)
        g_string_append_len(out, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
    g_string_append(out, quoted ? "\"," : ",");
}

static void append_value(GString *out, const Json *value) {
    g_autofree char *text = format_value(cJSON_IsNull(value) ? NULL : value, true);
    if (cJSON_IsNumber(value))
        g_string_append_c(g_string_append(out, text), ',');
    else
        append_text(out, text);
}

/* The header where `trial` is NULL. */
static void append_row(GString *out, Json *keys[GROUPS], const Json *trial) {
    for (size_t g = 0; g < GROUPS; g++) {
        const Json *source = trial ? groups[g].source(trial) : NULL;
        JSON_EACH (key, keys[g]) {
            g_autofree char *title =
                trial ? NULL : g_strconcat(groups[g].prefix, key->string, NULL);
            if (title)
                append_text(out, title);
            else
                append_value(out, json_get(source, key->string));
        }
    }
    out->str[out->len - 1] = '\n';
}

void export_csv(GString *out, const GArray *trials) {
    Json *keys[GROUPS];
    collect_keys(keys, trials);
    append_row(out, keys, NULL);
    for (guint i = 0; i < trials->len; i++) {
        g_autoptr(Json) trial = trial_list_parse(trials, i);
        append_row(out, keys, trial);
    }
    for (size_t g = 0; g < GROUPS; g++)
        cJSON_Delete(keys[g]);
}

#include "scheduler/core/diagnosis.h"

#include <math.h>
#include <string.h>

#include "common/text.h"
#include "scheduler/core/advice.h"

enum { LONGEST_MESSAGE = 8192, LONGEST_TRACEBACK = 256 << 10 };

/* Takes the message. */
static Json *assemble(FailureKind kind, char *message, const char *traceback) {
    Json *failure = json_object();
    json_set_string(failure, "kind", failure_kind_name(kind));
    json_set_string(failure, "message", message);
    json_set_string(failure, "traceback", traceback);
    json_set_string(failure, "advice", advice_for(kind, message, traceback));
    g_free(message);
    return failure;
}

Json *failure_new(FailureKind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return assemble(kind, message, "");
}

Json *failure_read(const Json *given, Error *error) {
    FailureKind kind = FAILURE_EXCEPTION;
    const Json *name = json_get(given, "kind");
    if (!cJSON_IsObject(given) ||
        (name && !failure_kind_from_name(cJSON_GetStringValue(name), &kind))) {
        error_in_field(error, "failure",
                       "failure must be an object whose kind is exception, out_of_memory, crash, "
                       "exit, timeout, diverged, no_metric or lost");
        return NULL;
    }
    const char *message = json_string(given, "message", "the client gave no message");
    const char *traceback = json_string(given, "traceback", "");
    size_t length = strlen(traceback);
    traceback += length > LONGEST_TRACEBACK ? length - LONGEST_TRACEBACK : 0;
    return assemble(kind, g_strndup(message, LONGEST_MESSAGE), traceback);
}

FailureKind failure_kind(const Json *failure) {
    FailureKind kind = FAILURE_NONE;
    failure_kind_from_name(json_string(failure, "kind", NULL), &kind);
    return kind;
}

bool failure_is_full_disk(const Json *failure) {
    return advice_is_full_disk(json_string(failure, "advice", NULL));
}

/* The reported name that the user most likely meant. */
static const char *likely_name(const char *objective, const Json *reported) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    JSON_EACH (name, reported) {
        if (strstr(name->valuestring, objective))
            return name->valuestring;
        g_ptr_array_add(names, name->valuestring);
    }
    g_ptr_array_add(names, NULL);
    return text_nearest(objective, (const char *const *)names->pdata);
}

Json *failure_no_metric(const char *objective, const Json *reported, const Json *facts) {
    g_autoptr(GString) names = g_string_new(NULL);
    JSON_EACH (name, reported) {
        if (g_str_equal(name->valuestring, objective))
            return failure_new(FAILURE_DIVERGED, "%s was never a finite number", objective);
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", name->valuestring);
    }
    if (names->len > 0)
        return failure_new(FAILURE_NO_METRIC,
                           "the trial never reported %s. It reported: %s. Set objective to one of "
                           "those, such as %s",
                           objective, names->str, likely_name(objective, reported));
    if (!json_bool(facts, "hook", true))
        return failure_new(
            FAILURE_NO_METRIC,
            "the trial never reported %s: fthpo's hook never loaded into Python. The "
            "command must keep PYTHONPATH: write PYTHONPATH=.:$PYTHONPATH, not "
            "PYTHONPATH=., and drop Python's -I, -E and -S flags",
            objective);
    return failure_new(FAILURE_NO_METRIC,
                       "the trial reported nothing, so it has no %s. Print a line such as "
                       "'fthpo: epoch=1 %s=0.5', or evaluate with a Trainer",
                       objective, objective);
}

static bool must_stay_finite(const char *name) {
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_auto(GStrv) words = g_strsplit_set(lower, "_/.- ", -1);
    return g_strv_contains((const char *const *)words, "loss") ||
           g_str_has_suffix(lower, "grad_norm");
}

Json *failure_if_diverged(const Json *metrics, double epoch) {
    JSON_EACH (metric, metrics) {
        double value = 0;
        char text[NUMBER_TEXT_SIZE];
        if (json_as_number(metric, &value) && !isfinite(value) && must_stay_finite(metric->string))
            return failure_new(FAILURE_DIVERGED, "%s was %s at epoch %g", metric->string,
                               number_text(value, text), epoch);
    }
    return NULL;
}

static void append_without_numbers(GString *out, const char *text) {
    for (const char *p = text; *p; p++) {
        if (!g_ascii_isdigit(*p)) {
            g_string_append_c(out, *p);
            continue;
        }
        while (p[1] && (g_ascii_isxdigit(p[1]) || strchr("x.+-", p[1])))
            p++;
        g_string_append_c(out, '#');
    }
}

char *failure_signature(const Json *failure) {
    FailureKind kind = failure_kind(failure);
    const char *message = json_string(failure, "message", "");
    const char *frame = g_strrstr(json_string(failure, "traceback", ""), "  File \"");
    g_autoptr(GString) essence = g_string_new(failure_kind_name(kind));
    if (kind == FAILURE_EXCEPTION && frame) {
        g_string_append_len(essence, message, (gssize)strcspn(message, ":\n"));
        g_string_append_len(essence, frame, (gssize)strcspn(frame, "\n"));
    } else if (!failure_blames_setting(kind)) {
        append_without_numbers(essence, message);
    }
    return g_compute_checksum_for_string(G_CHECKSUM_MD5, essence->str, -1);
}

#include "trial-runner/finetune/data/findings.h"

#include <stdarg.h>

Findings findings_new(void) {
    return (Findings){json_array(), json_array()};
}

void findings_clear(Findings *findings) {
    cJSON_Delete(findings->summary);
    cJSON_Delete(findings->warnings);
}

static void push_once(Json *list, Json *value) {
    JSON_EACH (item, list)
        if (cJSON_Compare(item, value, true)) {
            cJSON_Delete(value);
            return;
        }
    json_push(list, value);
}

/* Labels can hold line breaks and escape codes, and be cut inside a character by a format. */
static Json *one_line(const char *format, va_list arguments) {
    g_autofree char *raw = g_strdup_vprintf(format, arguments), *line = g_utf8_make_valid(raw, -1);
    for (char *p = line; *p; p++)
        *p = g_ascii_iscntrl(*p) ? ' ' : *p;
    return cJSON_CreateString(line);
}

void findings_say(Findings *findings, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    push_once(findings->summary, one_line(format, arguments));
    va_end(arguments);
}

void findings_warn(Findings *findings, const char *kind, const char *format, ...) {
    Json *warning = json_object();
    json_set_string(warning, "kind", kind);
    va_list arguments;
    va_start(arguments, format);
    json_set(warning, "message", one_line(format, arguments));
    va_end(arguments);
    push_once(findings->warnings, warning);
}

/* Figures as people read them. The caller frees each result; an absent value gives "". */
#pragma once

#include "cli/screen.h"
#include "common/json.h"

/* A metric, to about four digits. */
char *format_score(const Json *value);
/* A parameter; unless `exact`, a fraction is rounded to three digits. */
char *format_value(const Json *value, bool exact);
/* Such as "lr=2e-05 batch=16", rounded. */
char *format_pairs(const Json *object);
/* Such as "45s", "3m 05s" or "2h 10m". */
char *format_duration(const Json *seconds);
/* Such as "7 completed, 2 running". */
char *format_counts(const Json *search);
int64_t count_trials(const Json *search);
const char *format_metric_name(const Json *search);
Style style_of_state(const Json *subject);

/* These two are empty on a screen without graphics. */
char *format_bar(const Screen *screen, double fraction, int width);
/* `curve` is a list of [epoch, value]; `low` and `high` give the scale. */
char *format_sparkline(const Screen *screen, const Json *curve, double low, double high);

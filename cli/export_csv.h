/* One row a trial, with the metrics of its best epoch. No cell reads as a spreadsheet's formula. */
#pragma once

#include <glib.h>

/* `trials` is from trial_list_fetch. */
void export_csv(GString *out, const GArray *trials);

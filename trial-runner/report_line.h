/* The two forms of a report line: `epoch=1 loss=0.4` and `{"epoch": 1, "loss": 0.4}`. */
#pragma once

#include "common/json.h"

/* Reads what follows the marker into {"epoch", "metrics"}; NULL where no metric can be read.
 * `problem` is filled where any part was left out, and has the kind ERROR_NONE otherwise. */
Json *report_line_parse(const GString *text, Error *problem);

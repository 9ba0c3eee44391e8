/* Turns a fatal signal into a `crash` failure with a symbolised backtrace. */
#pragma once

#include "trial-runner/finetune/channel/channel.h"

/* The process still dies of its signal. NULL stops the reports, before the channel is closed. */
void crash_report_to(Channel *channel);

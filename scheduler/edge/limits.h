/* What the owner last let `serve` use. A daemon that a command starts keeps within it, so a crash
 * or a reboot never puts trials on a GPU that was left out. */
#pragma once

#include "scheduler/core/machine.h"

/* `chose_gpus` is false where the machine's cards are simply all that there are. */
bool limits_remember(const char *home, const Machine *machine, bool chose_gpus, Error *error);
bool limits_apply(const char *home, Machine *machine, Error *error);

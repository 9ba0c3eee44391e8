/* The trainer's `prepare` mode: once a search, it checks the data and the models, downloads them,
 * and writes everything that trials need under SEARCH_DIR/prepared, so that a later change to the
 * user's files changes nothing. */
#pragma once

#include "trial-runner/finetune/channel/channel.h"

/* Reads SEARCH_DIR/finetune.json, and sends progress, warnings and facts. The caller sends the
 * failure. */
bool prepare_search(const char *search_dir, Channel *channel, Error *error);

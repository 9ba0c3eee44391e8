/* Finds this machine's cores, memory and GPUs. */
#pragma once

#include "scheduler/core/machine.h"
#include "scheduler/edge/capture.h"

/* Runs the loop until nvidia-smi has answered. `gpus` is --gpus, or NULL; either way, only cards
 * that the daemon's own CUDA_VISIBLE_DEVICES shows are used. */
Machine *hardware_survey(uv_loop_t *loop, const char *gpus, Error *error);

void hardware_read_gpus(uv_loop_t *loop, CaptureDone *done, void *context);
/* The GpuReadings in that program's output. */
GArray *hardware_parse_gpus(const char *output);

/* Finds this machine's cores, memory and GPUs. */
#pragma once

#include "scheduler/core/machine.h"
#include "scheduler/edge/capture.h"

/* Runs the loop until nvidia-smi has answered. `visible` is CUDA_VISIBLE_DEVICES, and `gpus` is
 * --gpus, which picks among those; either may be NULL. */
Machine *hardware_survey(uv_loop_t *loop, const char *visible, const char *gpus, Error *error);

void hardware_read_gpus(uv_loop_t *loop, CaptureDone *done, void *context);
/* The GpuReadings in that program's output. */
GArray *hardware_parse_gpus(const char *output);

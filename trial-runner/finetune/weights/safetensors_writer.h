/* Writes fp32 tensors as a safetensors file that Transformers loads, with no copy in memory. */
#pragma once

#include "trial-runner/finetune/weights/weights.h"

typedef struct SafetensorsWriter SafetensorsWriter;

/* Creates the file and writes its header; `tensors` isn't needed afterwards. */
SafetensorsWriter *safetensors_begin(const char *path, const TensorShape *tensors, size_t count,
                                     Error *error);
/* The tensors' values, in the order given to safetensors_begin and in pieces of any size. */
bool safetensors_append(SafetensorsWriter *writer, const float *values, size_t count, Error *error);
/* Fails unless every value was appended. It doesn't sync: folder_publish does. */
bool safetensors_finish(SafetensorsWriter *writer, Error *error);
/* Deletes an unfinished file. */
void safetensors_writer_free(SafetensorsWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SafetensorsWriter, safetensors_writer_free)

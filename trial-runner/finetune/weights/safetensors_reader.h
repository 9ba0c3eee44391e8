/* The safetensors format: a length, a JSON header of that length, and the tensors' bytes. */
#pragma once

#include "trial-runner/finetune/weights/stored_tensor.h"

/* Appends StoredTensors that point into `bytes` and lie wholly inside it. */
bool safetensors_parse(const uint8_t *bytes, size_t size, GArray *tensors, Error *error);

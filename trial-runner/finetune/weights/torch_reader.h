/* What torch.save writes for a state dict: a pickle that describes each tensor as a view of a
 * storage, and the storages' bytes. They lie in a zip archive or, before PyTorch 1.6, in a row. */
#pragma once

#include "trial-runner/finetune/weights/stored_tensor.h"

/* Appends StoredTensors that point into `bytes` and lie wholly inside it. */
bool torch_parse(const uint8_t *bytes, size_t size, GArray *tensors, Error *error);

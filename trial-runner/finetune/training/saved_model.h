/* Writes a trial's model/ folder, which `from_pretrained` loads: the weights, config.json with the
 * class names, the tokenizer, and the validation predictions. It is replaced in one step. */
#pragma once

#include "trial-runner/finetune/training/evaluation.h"

typedef struct ModelSave ModelSave;

/* Takes the weights as they are now, and `evaluation`'s contents; the rest goes on in a thread, so
 * training may continue. One save at a time, and the trial must outlive it. */
ModelSave *model_save_start(const Trial *trial, const char *trial_dir, Evaluation *evaluation,
                            Error *error);
/* Waits until the folder is synced and in place, and frees the save. NULL is fine. */
bool model_save_finish(ModelSave *save, Error *error);

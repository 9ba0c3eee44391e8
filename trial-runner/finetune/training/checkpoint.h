/* A trial's checkpoint/ folder, from which it goes on with the same bits as an unbroken run.
 *
 * It holds only what differs from a fresh start: nothing of frozen layers, no moments for embedding
 * rows that never had a gradient, and not those rows either unless they decay. It is replaced in
 * one step, so a kill while saving leaves the earlier one. */
#pragma once

#include "trial-runner/finetune/training/learner.h"

/* `notes` is the caller's own state, an object. */
bool checkpoint_save(const char *trial_dir, const Learner *learner, const Json *notes,
                     Error *error);

/* Restores a fresh learner's weights, moments, step and micro-batch size, and returns the notes.
 * Where there is no whole checkpoint at or before `epoch`, it changes nothing and returns {}. */
Json *checkpoint_restore(const char *trial_dir, double epoch, Learner *learner, Error *error);

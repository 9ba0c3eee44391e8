/* The plan of a training run: each step's rows and learning rate, and when to evaluate. All of it
 * follows from the settings and the seed, so a resumed run needs only its step. Steps count from 0.
 */
#pragma once

#include "common/finetune_settings.h"

typedef struct {
    const FinetuneSettings *settings;
    uint64_t seed;
    size_t rows;
    int batch_rows; /* a step's: the batch size times the accumulation steps */
    int64_t epoch_steps, steps, warmup_steps;
    int evaluations; /* spread over the run; 0 for one an epoch */
    uint32_t *order;
    int64_t ordered_epoch;
} Course;

Course course_plan(const FinetuneSettings *settings, size_t rows, uint64_t seed, int evaluations);
void course_clear(Course *course);

typedef struct {
    const uint32_t *at;
    int count;
} Rows;

/* Good until the next call. */
Rows course_rows(Course *course, int64_t step);
double course_rate(const Course *course, int64_t step);
bool course_evaluates(const Course *course, int64_t steps_done);
double course_epoch(const Course *course, int64_t steps_done);

#include "trial-runner/finetune/training/course.h"

#include <math.h>

static int64_t warmup_steps(const FinetuneSettings *settings, int64_t steps) {
    if (settings->warmup_steps >= 1)
        return (int64_t)settings->warmup_steps;
    double ratio = settings->warmup_steps > 0 ? settings->warmup_steps : settings->warmup_ratio;
    return (int64_t)ceil((double)steps * ratio);
}

Course course_plan(const FinetuneSettings *settings, size_t rows, uint64_t seed, int evaluations) {
    size_t asked =
        (size_t)settings->per_device_train_batch_size * settings->gradient_accumulation_steps;
    Course course = {settings,
                     seed,
                     rows,
                     (int)MIN(asked, rows),
                     .evaluations = evaluations,
                     .order = g_new(uint32_t, rows),
                     .ordered_epoch = -1};
    course.epoch_steps = (int64_t)((rows + asked - 1) / asked);
    course.steps = settings->max_steps > 0
                       ? settings->max_steps
                       : (int64_t)ceil(settings->num_train_epochs * (double)course.epoch_steps);
    course.warmup_steps = warmup_steps(settings, course.steps);
    return course;
}

void course_clear(Course *course) {
    g_clear_pointer(&course->order, g_free);
}

static void shuffle(Course *course, int64_t epoch) {
    guint32 seed[] = {course->seed, course->seed >> 32, epoch};
    g_autoptr(GRand) random = g_rand_new_with_seed_array(seed, G_N_ELEMENTS(seed));
    for (uint32_t i = 0; i < course->rows; i++) {
        uint32_t other = g_rand_int_range(random, 0, (gint32)i + 1);
        course->order[i] = other == i ? i : course->order[other];
        course->order[other] = i;
    }
    course->ordered_epoch = epoch;
}

Rows course_rows(Course *course, int64_t step) {
    if (course->ordered_epoch != step / course->epoch_steps)
        shuffle(course, step / course->epoch_steps);
    size_t first = step % course->epoch_steps * course->batch_rows;
    return (Rows){course->order + first,
                  (int)MIN((size_t)course->batch_rows, course->rows - first)};
}

static double rate_factor(const Course *course, int64_t step) {
    Schedule schedule = course->settings->lr_scheduler_type;
    int64_t warmup = course->warmup_steps;
    if (schedule != SCHEDULE_CONSTANT && step < warmup)
        return (double)step / (double)warmup;
    double progress = (double)(step - warmup) / (double)MAX(1, course->steps - warmup);
    if (schedule == SCHEDULE_LINEAR)
        return 1 - progress;
    return schedule == SCHEDULE_COSINE ? (1 + cos(G_PI * progress)) / 2 : 1;
}

double course_rate(const Course *course, int64_t step) {
    return course->settings->learning_rate * rate_factor(course, step);
}

bool course_evaluates(const Course *course, int64_t steps_done) {
    int64_t count = course->evaluations;
    if (count > 0)
        return steps_done * count / course->steps > (steps_done - 1) * count / course->steps;
    return steps_done == course->steps || steps_done % course->epoch_steps == 0;
}

double course_epoch(const Course *course, int64_t steps_done) {
    return (double)steps_done / (double)course->epoch_steps;
}

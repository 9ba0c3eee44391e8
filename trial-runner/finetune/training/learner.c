#include "trial-runner/finetune/training/learner.h"

#include <math.h>

#include "trial-runner/finetune/models/device.h"
#include "trial-runner/finetune/training/examples.h"

/* How far ahead to look for the largest micro-batch. A larger one later grows the workspace. */
enum { SURVEY_ROWS = 1 << 20 };

bool learner_open(Learner *learner, const Trial *trial, int evaluations, Error *error) {
    *learner = (Learner){
        trial, course_plan(&trial->settings, trial->dataset->train.rows, trial->seed, evaluations),
        .batch = batch_new(&trial->model->layout->config)};
    learner->loss_total = device_allocate(trial->kernels, sizeof(double), "the loss", error);
    return learner->loss_total &&
           optimizer_open(&learner->optimizer, &trial->model->parameters, &trial->settings, error);
}

void learner_clear(Learner *learner) {
    if (!learner->trial)
        return;
    learner->trial->kernels->release(learner->trial->kernels, learner->loss_total);
    optimizer_clear(&learner->optimizer);
    course_clear(&learner->course);
    batch_free(learner->batch);
    *learner = (Learner){0};
}

static BatchShape shape_of(const Learner *learner, Rows rows) {
    const Dataset *dataset = learner->trial->dataset;
    BatchShape shape = {0};
    for (int i = 0; i < rows.count; i++)
        batch_shape_add_example(&shape, dataset, &dataset->train, rows.at[i]);
    return shape;
}

static Rows micro_batch_from(const Learner *learner, Rows rows, int first) {
    return (Rows){rows.at + first, MIN(learner->micro_batch, rows.count - first)};
}

static Learning learning_now(const Learner *learner) {
    return (Learning){learner->trial->seed, learner->steps_done, learner->optimizer.frozen_depth};
}

static size_t bytes_needed(Learner *learner) {
    Course *course = &learner->course;
    BatchShape largest = {0};
    for (int64_t step = 0; step < MIN(course->steps, SURVEY_ROWS / course->batch_rows + 1);
         step++) {
        Rows rows = course_rows(course, step);
        for (int first = 0; first < rows.count; first += learner->micro_batch) {
            BatchShape shape = shape_of(learner, micro_batch_from(learner, rows, first));
            batch_shape_cover(&largest, &shape);
        }
    }
    Goal goal = trial_goal(learner->trial, 1, 1);
    Learning learning = learning_now(learner);
    return model_measure(learner->trial->model, &largest, &goal, &learning);
}

/* Even parts, each within the device's token budget. */
static int fast_micro_batch(Learner *learner) {
    Rows rows = course_rows(&learner->course, 0);
    double tokens = 0;
    for (int i = 0; i < rows.count; i++) {
        BatchShape shape = shape_of(learner, (Rows){rows.at + i, 1});
        tokens += shape.tokens + shape.target_tokens;
    }
    double parts = ceil(tokens / trial_token_budget(learner->trial));
    return (int)ceil(rows.count / parts);
}

bool learner_fit_memory(Learner *learner, int rows, Error *error) {
    learner->micro_batch =
        rows > 0 ? MIN(rows, learner->course.batch_rows) : fast_micro_batch(learner);
    while (!model_reserve(learner->trial->model, bytes_needed(learner), error)) {
        if (rows > 0 || learner->micro_batch == 1)
            return false;
        learner->micro_batch = (learner->micro_batch + 1) / 2;
    }
    return true;
}

static Goal step_goal(const Learner *learner, Rows rows) {
    BatchShape shape = shape_of(learner, rows);
    Goal goal = trial_goal(learner->trial, shape.sequences, shape.target_tokens);
    if (goal.kind == LOSS_CROSS_ENTROPY)
        goal.smoothing = learner->trial->settings.label_smoothing_factor;
    goal.total = learner->loss_total;
    return goal;
}

bool learner_step(Learner *learner, Error *error) {
    const Dataset *dataset = learner->trial->dataset;
    Rows rows = course_rows(&learner->course, learner->steps_done);
    Goal goal = step_goal(learner, rows);
    Learning learning = learning_now(learner);
    batch_restart(learner->batch);
    for (int first = 0; first < rows.count; first += learner->micro_batch) {
        Rows part = micro_batch_from(learner, rows, first);
        for (int i = 0; i < part.count; i++)
            batch_add_example(learner->batch, dataset, &dataset->train, part.at[i]);
        learning.accumulate = first > 0;
        if (!model_run(learner->trial->model, learner->batch, &goal, &learning, error))
            return false;
        batch_continue(learner->batch);
    }
    optimizer_step(&learner->optimizer, learner->steps_done,
                   course_rate(&learner->course, learner->steps_done));
    learner->steps_done++;
    learner->loss_steps++;
    return true;
}

bool learner_health(const Learner *learner, Health *health, Error *error) {
    Kernels *kernels = learner->trial->kernels;
    if (!device_download(kernels, &health->loss, learner->loss_total, sizeof health->loss, error))
        return false;
    health->loss /= (double)learner->loss_steps;
    return device_download(kernels, &health->gradient_norm, learner->optimizer.adamw.gradient_norm,
                           sizeof health->gradient_norm, error);
}

void learner_forget_loss(Learner *learner) {
    learner->trial->kernels->zero(learner->trial->kernels, learner->loss_total, sizeof(double));
    learner->loss_steps = 0;
}

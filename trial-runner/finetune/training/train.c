#include "trial-runner/finetune/training/train.h"

#include <math.h>
#include <stdio.h>

#include "trial-runner/finetune/models/device.h"
#include "trial-runner/finetune/training/checkpoint.h"
#include "trial-runner/finetune/training/saved_model.h"

/* A look at the loss makes a GPU's queue run dry, so there it is rare. */
enum { GPU_STEPS_BETWEEN_CHECKS = 256 };

typedef struct {
    Trial trial;
    Learner learner;
    const char *dir;
    double from_epoch; /* what earlier attempts have reported */
    bool ranks_by_last, minimizes;
    double best;           /* of the objective so far, negated where it is minimized */
    int stale_evaluations; /* since then */
    ModelSave *save;
    bool over;
} Training;

static bool variable_is(const char *name, const char *value) {
    return g_strcmp0(g_getenv(name), value) == 0;
}

static void send_facts(const Training *training) {
    const Kernels *kernels = training->trial.kernels;
    g_autoptr(Json) facts = json_object();
    json_set_string(facts, "device", kernels->device_name);
    json_set_number(facts, "threads", kernels->threads);
    json_set_string(facts, "precision", kernels->precision == PRECISION_BF16 ? "bf16" : "fp32");
    json_set_number(facts, "micro_batch", training->learner.micro_batch);
    channel_facts(training->trial.channel, facts);
    fprintf(stderr,
            "Training %s on %s in %s: %" G_GINT64_FORMAT " steps of %d rows, %d at a time\n",
            training->trial.model->layout->config.name, kernels->device_name,
            json_string(facts, "precision", ""), training->learner.course.steps,
            training->learner.course.batch_rows, training->learner.micro_batch);
}

static bool resume(Training *training, Error *error) {
    g_autoptr(Json) notes =
        checkpoint_restore(training->dir, training->from_epoch, &training->learner, error);
    if (!notes)
        return false;
    training->best = json_number(notes, "best", -INFINITY);
    training->stale_evaluations = (int)json_int(notes, "stale_evaluations", 0);
    if (training->learner.steps_done == 0)
        fprintf(stderr, "There is no checkpoint of epoch %g, so training starts again\n",
                training->from_epoch);
    return true;
}

static bool start(Training *training, const char *search_dir, Channel *channel, Error *error) {
    Learner *learner = &training->learner;
    if (!trial_open(&training->trial, search_dir, NULL, channel, error) ||
        !learner_open(learner, &training->trial, (int)trial_variable("FTHPO_EVALUATIONS", 0),
                      error) ||
        (training->from_epoch > 0 && !resume(training, error)) ||
        !learner_fit_memory(learner, (int)trial_variable("FTHPO_MICRO_BATCH", learner->micro_batch),
                            error))
        return false;
    send_facts(training);
    return true;
}

static bool finish_saving(Training *training, Error *error) {
    return model_save_finish(g_steal_pointer(&training->save), error);
}

static bool save_model(Training *training, Evaluation *evaluation, Error *error) {
    training->save = model_save_start(&training->trial, training->dir, evaluation, error);
    return training->save != NULL;
}

/* model/ goes first: an attempt that starts from this checkpoint never sees these epochs again. */
static bool save_checkpoint(Training *training, Error *error) {
    const Learner *learner = &training->learner;
    int64_t started_us = g_get_monotonic_time();
    g_autoptr(Json) notes = json_object();
    json_set_number(notes, "best", training->best);
    json_set_number(notes, "stale_evaluations", training->stale_evaluations);
    if (!finish_saving(training, error) || !checkpoint_save(training->dir, learner, notes, error))
        return false;
    channel_checkpoint(training->trial.channel, course_epoch(&learner->course, learner->steps_done),
                       (double)(g_get_monotonic_time() - started_us) / G_USEC_PER_SEC);
    return true;
}

static bool has_patience_left(Training *training, const Json *metrics) {
    const char *objective = g_getenv("FTHPO_OBJECTIVE");
    objective = objective ? objective : training->trial.dataset->objective;
    double value = json_number(metrics, objective, NAN);
    double gain = training->minimizes ? -value : value;
    training->stale_evaluations = gain > training->best ? 0 : training->stale_evaluations + 1;
    training->best = fmax(training->best, gain);
    int patience = training->trial.settings.patience;
    if (patience == 0 || training->stale_evaluations < patience)
        return true;
    fprintf(stderr, "Stopping: %s has not improved in %d evaluations\n", objective, patience);
    return false;
}

static bool obey(Training *training, const Verdict *verdict, Evaluation *evaluation, Error *error) {
    bool checkpoints = !training->over && verdict->action != VERDICT_STOP &&
                       (verdict->action == VERDICT_PAUSE || verdict->checkpoint);
    training->over = training->over || verdict->action != VERDICT_CONTINUE;
    bool keeps = verdict->keep && (training->over || !training->ranks_by_last);
    return (!keeps || save_model(training, evaluation, error)) &&
           (!checkpoints || save_checkpoint(training, error));
}

static bool evaluate_and_report(Training *training, double loss, Error *error) {
    const Trial *trial = &training->trial;
    const Course *course = &training->learner.course;
    int64_t steps_done = training->learner.steps_done;
    g_auto(Evaluation) evaluation = {{0}};
    channel_progress(trial->channel, steps_done, course->steps, "evaluating");
    if (!evaluate(trial, &trial->dataset->validation, &evaluation, error))
        return false;
    json_set_number(evaluation.metrics, "loss", loss);
    training->over =
        !has_patience_left(training, evaluation.metrics) || steps_done == course->steps;
    Report report = {course_epoch(course, steps_done), course_epoch(course, course->steps),
                     evaluation.metrics, .resumable = !training->over};
    if (report.epoch <= training->from_epoch)
        return true;
    g_autofree char *text = json_print(evaluation.metrics);
    fprintf(stderr, "Epoch %g: %s\n", report.epoch, text);
    Verdict verdict;
    /* The runner may delete model/ on this report, and an earlier save must not bring it back. */
    return finish_saving(training, error) &&
           channel_report(trial->channel, &report, &verdict, error) &&
           obey(training, &verdict, &evaluation, error);
}

static void end_as_diverged(Training *training) {
    fprintf(stderr, "At step %" G_GINT64_FORMAT ":\n", training->learner.steps_done);
    channel_send_failure(training->trial.channel, "diverged",
                         "training diverged: the loss or the gradient's norm is no longer finite",
                         NULL);
    training->over = true;
}

static bool take_step(Training *training, Error *error) {
    Learner *learner = &training->learner;
    channel_progress(training->trial.channel, learner->steps_done, learner->course.steps, NULL);
    if (!learner_step(learner, error))
        return false;
    bool evaluates = course_evaluates(&learner->course, learner->steps_done);
    if (!evaluates && !device_is_host(training->trial.kernels) &&
        learner->steps_done % GPU_STEPS_BETWEEN_CHECKS != 0)
        return true;
    Health health;
    if (!learner_health(learner, &health, error))
        return false;
    if (!isfinite(health.loss) || !isfinite(health.gradient_norm))
        end_as_diverged(training);
    if (training->over || !evaluates)
        return true;
    learner_forget_loss(learner);
    return evaluate_and_report(training, health.loss, error);
}

bool train_trial(const char *search_dir, Channel *channel, Error *error) {
    Training training = {.dir = g_getenv("FTHPO_TRIAL_DIR"),
                         .from_epoch = trial_variable("FTHPO_FROM_EPOCH", 0),
                         .ranks_by_last = variable_is("FTHPO_OVER", "last"),
                         .minimizes = variable_is("FTHPO_DIRECTION", "minimize"),
                         .best = -INFINITY};
    if (!training.dir)
        return error_set(error, ERROR_INPUT,
                         "set FTHPO_TRIAL_DIR to the folder for this trial's files");
    bool going = start(&training, search_dir, channel, error);
    while (going && !training.over)
        going = take_step(&training, error);
    going = finish_saving(&training, going ? error : &(Error){0}) && going;
    learner_clear(&training.learner);
    trial_clear(&training.trial);
    return going;
}

bool score_model(const char *search_dir, Channel *channel, Error *error) {
    const char *folder = g_getenv("FTHPO_MODEL_DIR");
    g_auto(Trial) trial = {0};
    g_auto(Evaluation) evaluation = {{0}};
    if (!folder)
        return error_set(error, ERROR_INPUT,
                         "set FTHPO_MODEL_DIR to the model that should be scored");
    if (!trial_open(&trial, search_dir, folder, channel, error))
        return false;
    if (trial.dataset->test.rows == 0)
        return error_in_field(error, "finetune.test",
                              "there is nothing to score: add a `test` file");
    if (!evaluate(&trial, &trial.dataset->test, &evaluation, error))
        return false;
    g_autoptr(Json) facts = json_object();
    json_set(facts, "test", g_steal_pointer(&evaluation.metrics));
    channel_facts(channel, facts);
    return true;
}

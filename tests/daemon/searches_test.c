/* Searches from submission to removal, with real trials. */
#include <signal.h>

#include "tests/daemon/trials.h"

START_TEST(a_diverged_trial_loses_to_a_finite_one) {
    daemon_start("");
    submit_script("s", 2, "", "[ $n = 1 ] && v=nan || v=0.5; echo \"fthpo: epoch=1 loss=$v\"");
    Json *search = search_ended("s");
    ck_assert_str_eq(text_at(search, "state"), "completed");
    ck_assert_double_eq(number_at(search, "best.params.n"), 2);
    Json *first = trial_of("s", (int)number_at(search, "failures.0.trials.0"));
    ck_assert_str_eq(text_at(first, "failure.kind"), "diverged");
    ck_assert_str_eq(text_at(first, "epochs.0.metrics.loss"), "nan");
    ck_assert(cJSON_IsNull(at(first, "rank")));
}
END_TEST

static Json *winner_by(const char *over) {
    write_text("curve.sh", "[ $1 = 1 ] && set -- .70 .91 .80 || set -- .70 .80 .85\n"
                           "for v; do echo \"fthpo: accuracy=0$v\"; done\n");
    submit(test_format("name: %s\nobjective: {metric: accuracy, direction: maximize, over: %s}\n"
                       "early_stopping: none\nspace: {n: {choice: [1, 2]}}\n"
                       "command: sh curve.sh {{n}}",
                       over, over));
    return at(search_ended(over), "best");
}

START_TEST(the_best_or_the_last_epoch_ranks) {
    daemon_start("");
    Json *best = winner_by("best"), *last = winner_by("last");
    ck_assert_double_eq(number_at(best, "params.n"), 1);
    ck_assert_double_eq(number_at(best, "best_epoch"), 2);
    ck_assert_double_eq(number_at(best, "objective"), 0.91);
    ck_assert_double_eq(number_at(last, "params.n"), 2);
    ck_assert_double_eq(number_at(last, "objective"), 0.85);
}
END_TEST

START_TEST(only_the_winners_weights_stay) {
    daemon_start("");
    submit_script("s", 50, "",
                  "mkdir $FTHPO_TRIAL_DIR/model; echo $n >$FTHPO_TRIAL_DIR/model/weights\n"
                  "ls -d $FTHPO_TRIAL_DIR/../*/model | wc -l >>held\n"
                  "echo \"fthpo: loss=$(( (n - 17) * (n - 17) ))\"");
    search_ended("s");
    Json *best = parse_json(run_ok("fthpo best s --json"));
    ck_assert_str_eq(read_text(test_format("%s/weights", text_at(best, "model_dir"))), "17\n");
    ck_assert_str_eq(run_ok("cat home/searches/s/trials/*/model/weights"), "17\n");
    int slots = (int)number_at(api_get("/machine"), "slots");
    ck_assert_int_le(g_ascii_strtoll(run_ok("sort -n held | tail -1"), NULL, 10), slots + 1);
}
END_TEST

START_TEST(a_small_space_is_tried_once_and_the_search_says_so) {
    daemon_start("");
    submit("name: s\ntrials: 20\nobjective: loss\nspace: {a: {choice: [x, y]}, b: {choice: [1, 2, "
           "3]}}\n"
           "command: 'echo {{a}}{{b}} >>seen; echo fthpo: loss={{b}}'");
    Json *search = search_ended("s");
    ck_assert_str_eq(text_at(search, "state"), "completed");
    assert_contains(text_at(search, "message"), "6 settings");
    ck_assert_str_eq(run_ok("sort seen | xargs"), "x1 x2 x3 y1 y2 y3\n");
}
END_TEST

START_TEST(a_script_sees_numbers_as_a_person_writes_them) {
    daemon_start("");
    submit("name: s\ntrials: 154\nsampler: grid\nobjective: loss\n"
           "space:\n  n: {int: [4, 5]}\n  p: {uniform: [0, 1], step: 0.1}\n  lr: {choice: [2e-5]}\n"
           "command: 'echo {{n}} {{p}} >>seen; echo fthpo: loss=1'");
    Json *search = search_ended("s");
    ck_assert_double_eq(number_at(search, "best.params.lr"), 2e-5);
    ck_assert_str_eq(run_ok("grep '^4 ' seen | cut -c3- | sort | xargs"),
                     "0 0.1 0.2 0.3 0.4 0.5 0.6 0.7 0.8 0.9 1\n");
    ck_assert_str_eq(text_at(search, "warnings.0.kind"), "parameters_ignored");
}
END_TEST

START_TEST(pausing_and_extending_keep_the_samplers_course) {
    const char *spec =
        "trials: %d\nname: %s\nparallel: 1\nsampler: random\nearly_stopping: none\n"
        "objective: loss\nspace: {x: {uniform: [0, 1]}}\n"
        "command: 'echo {{x}} >>%s; until [ -e go ]; do sleep 0.02; done; echo fthpo: loss={{x}}'";
    int daemon = daemon_start("");
    submit(test_format(spec, 3, "broken", "broken"));
    wait_until(exists("broken"));
    ck_assert_str_eq(text_at(api_post("/searches/broken/pause", NULL), "state"), "paused");
    write_text("go", "");
    wait_until(count_in_search("broken", "completed") == 1);
    ck_assert_int_eq(daemon_stop(daemon, SIGTERM), 0);
    daemon_start("");
    ck_assert_double_eq(number_at(api_get("/searches/broken/trials"), "total"), 1);
    api_post("/searches/broken/resume", NULL);
    ck_assert_int_eq(count_of(search_ended("broken"), "completed"), 3);
    ck_assert_int_eq(api("POST", "/searches/broken/resume", NULL).status, 409);
    ck_assert_int_eq(api("POST", "/searches/broken/resume", "{\"trials\": 2}").status, 400);
    api_post("/searches/broken/resume", "{\"trials\": 6}");
    submit(test_format(spec, 6, "whole", "whole"));
    ck_assert_int_eq(count_of(search_ended("broken"), "completed"), 6);
    search_ended("whole");
    ck_assert_str_eq(read_text("broken"), read_text("whole"));
}
END_TEST

START_TEST(cancelling_ends_the_tree_and_removal_stays_in_its_folder) {
    daemon_start("");
    write_text("mine/precious", "keep");
    submit_script(
        "s", 1, "",
        "ln -s $PWD/mine $FTHPO_TRIAL_DIR/link; setsid sleep 600 & touch started; sleep 600");
    wait_until(exists("started"));
    ck_assert_int_eq(api("DELETE", "/searches/s", NULL).status, 409);
    api_post("/searches/s/cancel", NULL);
    ck_assert_int_eq(count_of(search_ended("s"), "cancelled"), 1);
    ck_assert_int_eq(trial_processes(scratch_path("home")), 0);
    ck_assert_int_eq(api("DELETE", "/searches/s", NULL).status, 200);
    ck_assert_int_eq(api("GET", "/searches/s", NULL).status, 404);
    wait_until(!*run_ok("ls home/searches home/searches/.trash | grep -v -e : -e '^$' || true"));
    ck_assert_str_eq(read_text("mine/precious"), "keep");
    ck_assert_str_eq(run_ok("sqlite3 home/fthpo.db 'SELECT count(*) FROM trials'"), "0\n");
}
END_TEST

START_TEST(a_repeated_name_gets_a_suffix_and_pages_cover_every_trial) {
    daemon_start("");
    submit_script("s", 7, "", "[ $n = 4 ] && exit 1; echo fthpo: loss=$((10 - n))");
    ck_assert_str_eq(
        text_at(submit("name: s\nexternal: true\nobjective: loss\nspace: {x: {int: [1, 2]}}"),
                "name"),
        "s-2");
    search_ended("s");
    Json *page = api_get("/searches/s/trials?limit=3&offset=4");
    ck_assert_double_eq(number_at(page, "total"), 7);
    ck_assert_double_eq(number_at(page, "trials.0.rank"), 5);
    ck_assert_double_eq(number_at(page, "trials.1.params.n"), 1);
    ck_assert_str_eq(text_at(page, "trials.2.state"), "failed");
    JSON_EACH (trial, at(api_get("/searches/s/trials?order=number&state=completed"), "trials"))
        ck_assert_double_eq(number_at(trial, "rank"),
                            number_at(trial_of("s", (int)number_at(trial, "number")), "rank"));
    ck_assert_str_eq(text_at(api_get("/searches"), "searches.0.name"), "s-2");
    ck_assert_ptr_nonnull(at(api_get("/searches/s/trials?limit=&offset="), "trials.6"));
}
END_TEST

START_TEST(confirming_ranks_the_leaders_by_their_mean) {
    daemon_start("");
    submit_script("s", 4, "confirm: {top: 2, seeds: 2}",
                  "[ $FTHPO_SEED != 42 ] && [ $n = 1 ] && n=9; echo fthpo: loss=$n");
    Json *search = search_ended("s");
    ck_assert_int_eq(count_of(search, "completed"), 8);
    ck_assert_double_eq(number_at(search, "best.params.n"), 2);
    ck_assert_double_eq(number_at(search, "confirmation.trials.1.mean"), 9);
}
END_TEST

START_TEST(a_leader_that_diverges_on_a_fresh_seed_does_not_win) {
    daemon_start("");
    submit_script("s", 3, "confirm: {top: 2, seeds: 2}",
                  "[ $FTHPO_SEED = 43 ] && [ $n = 1 ] && n=nan; echo fthpo: loss=$n");
    ck_assert_double_eq(number_at(search_ended("s"), "best.params.n"), 2);
}
END_TEST

static const char *finetune_spec(const char *label) {
    return test_format("name: f\ntrials: 3\nspace: {learning_rate: {loguniform: [1e-4, 1e-2]}}\n"
                       "finetune: {model: scratch, train: %s, test: %s, text: text, label: %s, "
                       "num_train_epochs: 2}",
                       scratch_path("train.csv"), scratch_path("train.csv"), label);
}

START_TEST(a_csv_becomes_a_ranked_model_and_a_wrong_column_leaves_nothing) {
    g_autoptr(GString) rows = g_string_new("text,label\n");
    for (int i = 0; i < 60; i++)
        g_string_append_printf(rows, "a %s day number %d,%s\n", i % 2 ? "fine" : "grim", i,
                               i % 2 ? "pos" : "neg");
    write_text("train.csv", rows->str);
    daemon_start("");
    Reply refusal = api("POST", "/searches", finetune_spec("lable"));
    ck_assert_int_eq(refusal.status, 400);
    assert_contains(text_at(refusal.json, "error.message"), "label");
    ck_assert(cJSON_IsString(at(api_post("/checks", finetune_spec("label")), "summary.0")));
    ck_assert_ptr_null(at(api_get("/searches"), "searches.0"));

    ck_assert_str_eq(text_at(submit(finetune_spec("label")), "objective.metric"), "eval_accuracy");
    Json *search = search_ended("f");
    ck_assert_str_eq(text_at(search, "state"), "completed");
    ck_assert(exists(test_format("%s/model.safetensors", text_at(search, "best.model_dir"))));
    ck_assert_ptr_nonnull(json_first(at(search, "test")));
    api_post("/searches/f/resume", "{\"trials\": 4}");
    ck_assert_ptr_nonnull(json_first(at(search_ended("f"), "test")));
    ck_assert_str_eq(run_ok("ls home/searches; ls -d home/searches/f/trials/*/model | wc -l;"
                            "find home -name checkpoint -not -path '*/.trash/*'"),
                     "f\n1\n");
}
END_TEST

START_TEST(extending_a_confirmed_search_ranks_it_afresh) {
    daemon_start("");
    /* The later leaders do better on the search's seed, and worse on fresh ones. */
    write_text("s.sh", "mkdir $FTHPO_TRIAL_DIR/model\n"
                       "[ $FTHPO_SEED = 42 ] && echo fthpo: loss=-$1 || echo fthpo: loss=$1");
    submit("name: s\ntrials: 2\nobjective: loss\nsampler: grid\nspace: {n: {int: [1, 4]}}\n"
           "start_from: [{n: 1}, {n: 2}]\nconfirm: {top: 2, seeds: 2}\ncommand: sh s.sh {{n}}");
    ck_assert_double_eq(number_at(search_ended("s"), "best.params.n"), 1);
    api_post("/searches/s/resume", "{\"trials\": 4}");
    Json *search = search_ended("s");
    ck_assert_double_eq(number_at(search, "best.params.n"), 3);
    ck_assert(exists(text_at(search, "best.model_dir")));
    ck_assert_double_eq(number_at(api_get("/searches/s/trials"), "trials.2.params.n"), 2);
}
END_TEST

START_TEST(extending_lifts_the_limit_that_ended_a_search) {
    static const char *const limits[] = {"target: 5", "max_time: 0.001s", "total_epochs: 1"};
    daemon_start("");
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        const char *name = text_at(
            submit(test_format("%s\nparallel: 1\nobjective: loss\n"
                               "space: {x: {uniform: [0, 1]}}\ncommand: 'echo fthpo: loss={{x}}'",
                               limits[i])),
            "name");
        ck_assert_int_eq(count_of(search_ended(name), "completed"), 1);
        api_post(test_format("/searches/%s/resume", name), "{\"trials\": 3}");
        ck_assert_int_eq(count_of(search_ended(name), "completed"), 3);
    }
}
END_TEST

START_TEST(a_malformed_report_in_every_trial_is_one_warning) {
    daemon_start("");
    submit_script("s", 3, "", "echo fthpo: loss=$n name=x$n");
    search_ended("s");
    ck_assert_str_eq(run_ok("fthpo status s | grep -c malformed_report"), "1\n");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("searches");
    TCase *tests = test_case(suite, "searches");
    tcase_add_test(tests, a_diverged_trial_loses_to_a_finite_one);
    tcase_add_test(tests, the_best_or_the_last_epoch_ranks);
    tcase_add_test(tests, only_the_winners_weights_stay);
    tcase_add_test(tests, a_small_space_is_tried_once_and_the_search_says_so);
    tcase_add_test(tests, a_script_sees_numbers_as_a_person_writes_them);
    tcase_add_test(tests, pausing_and_extending_keep_the_samplers_course);
    tcase_add_test(tests, cancelling_ends_the_tree_and_removal_stays_in_its_folder);
    tcase_add_test(tests, a_repeated_name_gets_a_suffix_and_pages_cover_every_trial);
    tcase_add_test(tests, confirming_ranks_the_leaders_by_their_mean);
    tcase_add_test(tests, a_leader_that_diverges_on_a_fresh_seed_does_not_win);
    tcase_add_test(tests, a_csv_becomes_a_ranked_model_and_a_wrong_column_leaves_nothing);
    tcase_add_test(tests, extending_a_confirmed_search_ranks_it_afresh);
    tcase_add_test(tests, extending_lifts_the_limit_that_ended_a_search);
    tcase_add_test(tests, a_malformed_report_in_every_trial_is_one_warning);
    return suite;
}

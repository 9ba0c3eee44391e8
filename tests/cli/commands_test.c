/* Each command, against a real daemon. */
#include "tests/cli/searches.h"

START_TEST(run_ends_with_the_ranking_and_the_winner) {
    write_grid("grid", "echo fthpo: loss=0.$1\n", "");
    const char *out = run_ok("fthpo run grid.yaml");
    const char *ranking = strstr(out, "Rank  Trial");
    assert_contains(out, "3 completed");
    assert_contains(strstr(ranking, "0.1000"), "0.2000");
    assert_contains(strstr(ranking, "0.2000"), "0.3000");
    assert_contains(ranking,
                    test_format("Winner: trial %d, loss 0.1000\n  x: 1\n", trial_with("grid", 1)));
    assert_lacks(out, "\033");
}
END_TEST

START_TEST(equal_failures_are_shown_once_with_their_advice) {
    write_grid("broken",
               "cat >&2 <<E\nTraceback (most recent call last):\n"
               "  File \"train.py\", line 1, in <module>\n    import peft\n"
               "ModuleNotFoundError: No module named 'peft'\nE\nexit 1\n",
               "");
    Ran ran = run_shell("fthpo run broken.yaml");
    ck_assert_int_eq(ran.status, 1);
    ck_assert_int_eq(occurrences(ran.out, "Traceback (most recent call last)"), 1);
    assert_contains(ran.out, "3 trials failed (exception)");
    assert_contains(ran.out, "Advice: ");
    assert_contains(run_ok("fthpo show 2"), "    import peft\n");
    ck_assert_int_eq(run_shell("fthpo best").status, 1);
    ck_assert_int_eq(run_shell("fthpo wait").status, 1);
}
END_TEST

START_TEST(warnings_reach_the_report) {
    write_grid("flat", "for i in 1 2 3; do echo fthpo: loss=$1; done\n", "");
    assert_contains(run_ok("fthpo run flat.yaml"), "Warning (frozen_metric): ");
    assert_contains(run_ok("fthpo status"), "frozen_metric");
}
END_TEST

START_TEST(a_command_needs_no_spec) {
    write_text("train.sh", "echo \"$@\" \"$SUBMITTER\"\necho fthpo: points=$2\n");
    const Json *search = parse_json(
        run_ok("SUBMITTER=me fthpo run --space 'opt.lr=uniform(0, 0.2, 0.1)' --objective points "
               "--space 'kind=choice(\"a, b\")' --direction maximize --json -- sh train.sh"));
    ck_assert_str_eq(json_string(search, "name", ""), "train");
    assert_contains(run_ok("fthpo logs best"), "--opt.lr 0.2 --kind a, b me\n");
}
END_TEST

START_TEST(a_parameter_that_no_placeholder_passes_gets_a_warning) {
    write_grid("grid", "", "");
    assert_lacks(run_ok("fthpo check grid.yaml"), "Warning");
    assert_contains(run_ok("fthpo check grid.yaml --space 'y=int(1,2)'"),
                    "Warning (parameters_not_passed): the command doesn't pass `y` on");
}
END_TEST

START_TEST(fine_tuning_needs_no_spec) {
    GString *rows = g_string_new("first,second,kind\n");
    for (int i = 0; i < 40; i++)
        g_string_append_printf(rows, "row %d,it is %s,%s\n", i, i % 2 ? "odd" : "even",
                               i % 2 ? "odd" : "even");
    write_text("pairs.csv", kept_text(rows));
    const char *options = "--model scratch --train pairs.csv --text first,second --label";
    assert_contains(run_ok("fthpo check %s kind", options), "maximize eval_accuracy");
    assert_contains(run_ok("fthpo check %s kind --validation pairs.csv", options), "Warning (");
    Ran refused = run_shell("fthpo submit %s kinds", options);
    ck_assert_int_eq(refused.status, 2);
    assert_contains(refused.err, "kinds");
    assert_contains(run_shell("fthpo check %s kind --space 'lr=uniform(0,1)'", options).err,
                    "`learning_rate`");
    const char *out =
        run_ok("fthpo run %s kind --trials 1 --set finetune.num_train_epochs=1", options);
    assert_contains(out, json_first(json_get(search_named("pairs"), "summary"))->valuestring);
    run_ok("test -f \"$(fthpo best | sed -n 's/^Model: //p')/model.safetensors\"");
}
END_TEST

START_TEST(a_spec_is_overridden_and_runs_in_its_own_folder) {
    write_grid("grid", "echo fthpo: loss=$1\n", "");
    ck_assert_str_eq(run_ok("mkdir other; cd other; fthpo submit ../grid.yaml --name mine "
                            "--trials 2 --set 'space.x={choice: [7, 8, 9]}'"),
                     "mine\n");
    const Json *search = parse_json(run_ok("fthpo wait mine --json"));
    ck_assert_int_eq(json_int(json_get(search, "counts"), "completed", 0), 2);
    ck_assert_int_ge(json_int(json_get(search, "best"), "objective", 0), 7);
    ck_assert_str_eq(run_ok("cat grid.yaml | fthpo submit -"), "search\n");
    run_ok("fthpo wait");
}
END_TEST

static const char *objective_after(const char *options) {
    return run_ok("fthpo check last.yaml %s --json | jq -j '.objective | join(\" \")'", options);
}

START_TEST(another_objective_keeps_over_but_not_the_direction) {
    write_text("last.yaml", "external: true\nspace: {x: {int: [1, 2]}}\n"
                            "objective: {metric: cost, direction: minimize, over: last}\n");
    ck_assert_str_eq(objective_after("--objective accuracy"), "accuracy maximize last");
    ck_assert_str_eq(objective_after("--objective 1 --direction minimize"), "1 minimize last");
    ck_assert_str_eq(objective_after("--direction maximize"), "cost maximize last");
    assert_contains(run_shell("fthpo check last.yaml --objective score").err, "add --direction");
}
END_TEST

START_TEST(a_spec_above_a_linked_folder_runs_where_it_lies) {
    run_ok("mkdir -p real/inner && ln -s real/inner link");
    write_text("real/up.yaml", "objective: loss\nspace: {x: {choice: [1]}}\n"
                               "command: 'test -f up.yaml && echo fthpo: loss={{x}}'\n");
    run_ok("cd link && fthpo run ../up.yaml");
}
END_TEST

START_TEST(a_one_line_error_is_shown_once) {
    write_grid("short", "echo no such file >&2; exit 2", "");
    ck_assert_int_eq(occurrences(run_shell("fthpo run short.yaml").out, "no such file"), 1);
}
END_TEST

START_TEST(check_keeps_nothing_and_a_bad_spec_exits_2) {
    write_grid("grid", "", "");
    write_grid("typo", "", "trails: 3");
    assert_contains(run_ok("fthpo check grid.yaml"), "grid is ready to run: minimize loss");
    for (const char *const *verb = (const char *[]){"check", "submit", "run", NULL}; *verb;
         verb++) {
        Ran ran = run_shell("fthpo %s typo.yaml", *verb);
        ck_assert_int_eq(ran.status, 2);
        assert_contains(strstr(ran.err, "typo.yaml: line 7"), "trials");
    }
    assert_contains(run_ok("fthpo status"), "No searches yet");
    assert_contains(run_shell("fthpo best").err, "there is no search yet");
}
END_TEST

START_TEST(readers_take_the_latest_search_and_print_json) {
    run_grid("older");
    run_grid("newer");
    int winner = trial_with("newer", 1);
    const Json *best = parse_json(run_ok("fthpo best --json"));
    assert_contains(json_string(best, "dir", ""), "/newer/");
    ck_assert(cJSON_Compare(best, parse_json(run_ok("fthpo show newer %d --json", winner)), true));
    assert_contains(run_ok("fthpo show best"),
                    "of newer: completed, rank 1, loss 1.0000 at epoch 2");
    assert_contains(run_ok("fthpo logs older %d", trial_with("older", 3)), "training 3\n");
    assert_contains(strstr(run_ok("fthpo status"), "newer"), "older");
    assert_contains(run_ok("fthpo status older --top 1"), "and 2 more");
    ck_assert_int_eq(
        cJSON_GetArraySize(json_get(parse_json(run_ok("fthpo status --json")), "searches")), 2);
}
END_TEST

START_TEST(what_is_not_there_exits_1) {
    run_grid("grid");
    Ran ran = run_shell("fthpo status gird");
    ck_assert_int_eq(ran.status, 1);
    assert_contains(ran.err, "did you mean grid?");
    ck_assert_int_eq(run_shell("fthpo show grid 99").status, 1);
    ck_assert_int_eq(run_shell("fthpo logs grid 99 -f").status, 1);
    ck_assert_int_eq(run_shell("fthpo rm . .. grid/../grid 'grid?'").status, 1);
    ck_assert(has_result("grid"));
}
END_TEST

START_TEST(a_search_is_paused_resumed_and_extended) {
    write_held_grid("held");
    run_ok("fthpo submit held.yaml --trials 2");
    assert_contains(run_ok("fthpo pause"), "held is paused");
    assert_contains(run_ok("fthpo resume"), "held is running");
    assert_contains(run_ok("touch go; fthpo wait"), "2 completed");
    assert_contains(run_ok("fthpo resume --trials 3 && fthpo wait"), "3 completed");
}
END_TEST

START_TEST(a_running_search_is_deleted_only_once_cancelled) {
    write_held_grid("held");
    run_ok("fthpo submit held.yaml");
    wait_until(has_result("held"));
    ck_assert_int_eq(run_shell("fthpo rm held").status, 1);
    assert_contains(run_ok("fthpo cancel held"), "held is cancelled");
    ck_assert_int_eq(run_shell("fthpo wait held").status, 1);
    run_ok("fthpo rm held && test ! -e \"$FTHPO_HOME/searches/held\"");
}
END_TEST

START_TEST(logs_follow_a_trial_to_its_last_words) {
    write_held_grid("held");
    run_ok("fthpo submit held.yaml");
    wait_until(has_result("held"));
    const char *log = run_ok("fthpo logs held 1 -f | { read -r first; touch go; cat; }");
    ck_assert(g_str_has_suffix(log, "last words\n"));
}
END_TEST

START_TEST(logs_follow_a_log_that_was_shortened) {
    write_grid("long", "seq 1000\nuntil [ -e go ]; do sleep 0.02; done\necho last words\n", "");
    run_ok("fthpo submit long.yaml --trials 1; touch out err");
    wait_until(strstr(run_shell("fthpo logs 1").out, "1000"));
    run_ok("fthpo logs 1 -f >out 2>err &");
    wait_until(strstr(read_text("out"), "1000"));
    run_ok("truncate -s 10 \"$FTHPO_HOME/searches/long/trials/1/log\"");
    wait_until(strstr(read_text("err"), "shortened"));
    run_ok("touch go");
    wait_until(strstr(read_text("out"), "last words"));
}
END_TEST

START_TEST(rerun_says_whether_the_metrics_match) {
    write_grid("grid", "echo fthpo: loss=$1$(cat suffix)\n", "");
    run_ok("touch suffix; fthpo run grid.yaml");
    ck_assert_int_eq(run_shell("cd /; fthpo rerun grid best").status, 0);
    ck_assert_int_eq(run_shell("echo 5 >suffix; fthpo rerun best").status, 1);
}
END_TEST

START_TEST(no_text_of_a_trial_acts_on_the_terminal) {
    write_grid("wild",
               "printf '\\033[31mred\\033[0m \\033]0;title\\007 \\302\\233 \\377\\n'\n"
               "[ $1 = 1 ] && echo fthpo: loss=1\n",
               "");
    const char *all = run_ok("fthpo run wild.yaml --set 'space.y={choice: [\"\\e[2J\\x9b\"]}'; "
                             "fthpo best; fthpo best --json; fthpo status wild; "
                             "for n in 1 2 3; do fthpo show $n; fthpo logs $n; done");
    assert_contains(all, "y: \\x1b[2J\\x9b\n");
    assert_contains(all, "red \\x1b]0;title\\x07 \\x9b \xef\xbf\xbd\n");
    ck_assert(!strpbrk(all, "\033\007\377") && !strstr(all, "\302\233"));
    assert_contains(run_ok("fthpo logs 1 --raw"), "\033[31mred\033[0m \033]0;title\007");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("commands");
    TCase *commands = test_case(suite, "commands");
    tcase_add_test(commands, run_ends_with_the_ranking_and_the_winner);
    tcase_add_test(commands, equal_failures_are_shown_once_with_their_advice);
    tcase_add_test(commands, warnings_reach_the_report);
    tcase_add_test(commands, a_command_needs_no_spec);
    tcase_add_test(commands, a_parameter_that_no_placeholder_passes_gets_a_warning);
    tcase_add_test(commands, fine_tuning_needs_no_spec);
    tcase_add_test(commands, a_spec_is_overridden_and_runs_in_its_own_folder);
    tcase_add_test(commands, another_objective_keeps_over_but_not_the_direction);
    tcase_add_test(commands, a_spec_above_a_linked_folder_runs_where_it_lies);
    tcase_add_test(commands, a_one_line_error_is_shown_once);
    tcase_add_test(commands, check_keeps_nothing_and_a_bad_spec_exits_2);
    tcase_add_test(commands, readers_take_the_latest_search_and_print_json);
    tcase_add_test(commands, what_is_not_there_exits_1);
    tcase_add_test(commands, a_search_is_paused_resumed_and_extended);
    tcase_add_test(commands, a_running_search_is_deleted_only_once_cancelled);
    tcase_add_test(commands, logs_follow_a_trial_to_its_last_words);
    tcase_add_test(commands, logs_follow_a_log_that_was_shortened);
    tcase_add_test(commands, rerun_says_whether_the_metrics_match);
    tcase_add_test(commands, no_text_of_a_trial_acts_on_the_terminal);
    return suite;
}

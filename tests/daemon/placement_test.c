/* GPUs and cores, with a stand-in for nvidia-smi. */
#include <signal.h>

#include "tests/daemon/trials.h"

/* Four cards; the one whose index is in the file `busy` has its memory taken. */
static void pretend_gpus(void) {
    write_text(
        "bin/nvidia-smi",
        test_format("#!/bin/sh\nfor i in 0 1 2 3; do\n"
                    "  [ \"$(cat %s 2>/dev/null)\" = $i ] && used=70000 || used=4\n"
                    "  echo \"$i, GPU-${i}abc, 81559, $used, NVIDIA H100 80GB HBM3\"\ndone\n",
                    scratch_path("busy")));
    put_first_on_path(scratch_path("bin"));
    g_unsetenv("CUDA_VISIBLE_DEVICES");
}

/* Fails where another live trial has one of its cards. */
#define HOLD_CARDS(wait)                                                                           \
    "cards=$(echo $CUDA_VISIBLE_DEVICES | tr , ' '); for c in $cards; do mkdir $c || exit 9; "     \
    "done\n"                                                                                       \
    "echo $CUDA_VISIBLE_DEVICES >>seen\n" wait "rmdir $cards; echo fthpo: loss=$n"

START_TEST(each_trial_has_its_own_card_among_the_visible_ones) {
    pretend_gpus();
    g_setenv("CUDA_VISIBLE_DEVICES", "3,GPU-1,7,0", true);
    daemon_start("--slots 4");
    submit_script("s", 8, "", HOLD_CARDS(AWAIT("go")));
    wait_until(exists("GPU-3abc") && exists("GPU-1abc"));
    Json *machine = api_get("/machine");
    ck_assert_int_eq(cJSON_GetArraySize(at(machine, "gpus")), 2);
    ck_assert_str_eq(text_at(machine, "gpus.0.trials.0.search"), "s");
    ck_assert_str_eq(text_at(trial_of("s", 1), "device"), "GPU 3");
    write_text("go", "");
    ck_assert_int_eq(count_of(search_ended("s"), "completed"), 8);
    ck_assert_str_eq(run_ok("sort -u seen | xargs"), "GPU-1abc GPU-3abc\n");
}
END_TEST

START_TEST(fractions_fill_one_card_and_cpu_trials_see_none) {
    pretend_gpus();
    daemon_start("--slots 8 --gpus 2,0");
    submit_script("thirds", 4, "resources: {gpus: 0.33}",
                  "echo $CUDA_VISIBLE_DEVICES >>seen\n" AWAIT("go") "echo fthpo: loss=1");
    submit_script("cpu", 1, "resources: {gpus: 0}",
                  "echo \"[${CUDA_VISIBLE_DEVICES-unset}]\" >cpu; echo fthpo: loss=1");
    search_ended("cpu");
    wait_until(g_str_equal(run_ok("sort seen 2>/dev/null | xargs"),
                           "GPU-0abc GPU-2abc GPU-2abc GPU-2abc\n"));
    ck_assert_str_eq(read_text("cpu"), "[]\n");
}
END_TEST

START_TEST(a_four_card_trial_is_not_starved) {
    pretend_gpus();
    daemon_start("--slots 8");
    submit_script("small", 100000, "", HOLD_CARDS("sleep 0.0$((n % 7 + 2))\n"));
    wait_until(count_in_search("small", "completed") > 0);
    submit_script("large", 2, "resources: {gpus: 4}", HOLD_CARDS(""));
    ck_assert_int_eq(count_of(search_ended("large"), "completed"), 2);
    ck_assert_int_eq(count_in_search("small", "failed"), 0);
    assert_contains(read_text("seen"), "GPU-0abc,GPU-1abc,GPU-2abc,GPU-3abc");
}
END_TEST

START_TEST(what_can_never_fit_is_refused) {
    static const char *const requests[] = {"gpus: 5", "cpus: 4000"};
    pretend_gpus();
    daemon_start("");
    Reply reply = api(
        "POST", "/searches",
        test_format("objective: loss\ncommand: 'true'\nspace: {x: {int: [1, 2]}}\nresources: {%s}",
                    requests[_i]));
    ck_assert_int_eq(reply.status, 400);
    assert_contains(text_at(reply.json, "error.message"), "the daemon has");
}
END_TEST

static Ran submit_seeing(const char *visible, const char *name) {
    write_text(
        test_format("%s.sh", name),
        test_format("echo $CUDA_VISIBLE_DEVICES >>%s.seen\n" AWAIT("%s.go") "echo fthpo: loss=$1",
                    name, name));
    return run_shell("CUDA_VISIBLE_DEVICES=%s fthpo submit --name %s --trials 3 --objective loss "
                     "--space 'x=uniform(0,1)' -- sh %s.sh {{x}}",
                     visible, name, name);
}

static const char *cards_seen(const char *name) {
    write_text(test_format("%s.go", name), "");
    ck_assert_int_eq(count_of(search_ended(name), "completed"), 3);
    return run_ok("sort -u %s.seen | xargs", name);
}

START_TEST(a_search_keeps_to_the_cards_that_its_submitter_could_see) {
    pretend_gpus();
    daemon_stop(daemon_start("--slots 4"), SIGTERM);
    ck_assert_int_eq(submit_seeing("2", "first").status, 0);
    ck_assert_int_eq(submit_seeing("2", "waiting").status, 0);
    ck_assert_int_eq(submit_seeing("GPU-1", "apart").status, 0);
    ck_assert_str_eq(cards_seen("apart"), "GPU-1abc\n");
    ck_assert_int_eq(submit_seeing("-1", "cpu").status, 0);
    ck_assert_str_eq(cards_seen("cpu"), "\n");
    assert_contains(submit_seeing("7", "absent").err, "names 0 of them");
    run_ok("fthpo shutdown; fthpo status; touch waiting.go");
    ck_assert_str_eq(cards_seen("first"), "GPU-2abc\n");
    ck_assert_str_eq(cards_seen("waiting"), "GPU-2abc\n");
}
END_TEST

START_TEST(a_card_that_others_hold_is_passed_over_until_it_is_free) {
    pretend_gpus();
    write_text("busy", "1");
    daemon_start("--gpus 1");
    submit_script("s", 1, "", "echo fthpo: loss=1");
    assert_contains(text_at(api_get("/searches/s"), "message"), "other programs hold");
    assert_contains(run_ok("fthpo status"), "other programs hold");
    write_text("busy", "");
    ck_assert_int_eq(count_of(search_ended("s"), "completed"), 1);
}
END_TEST

START_TEST(a_card_that_fails_every_trial_is_set_aside) {
    pretend_gpus();
    daemon_start("--slots 2 --gpus 0,1");
    submit_script(
        "s", 40, "",
        "if [ $CUDA_VISIBLE_DEVICES = GPU-1abc ]; then\n" AWAIT(
            "proven") "echo 'uncorrectable ECC error'; exit 1; fi\n"
                      "[ $n = 1 ] || { touch proven\n" AWAIT("go") "}; echo fthpo: loss=$n");
    wait_until(cJSON_IsString(at(api_get("/machine"), "gpus.1.note")));
    write_text("go", "");
    Json *search = search_ended("s");
    ck_assert_str_eq(text_at(search, "state"), "completed");
    ck_assert_int_eq(count_of(search, "failed"), 3);
    assert_contains(text_at(api_get("/machine"), "gpus.1.note"), "set aside");
}
END_TEST

START_TEST(trials_get_cores_of_their_own_and_searches_share_them) {
    daemon_start("--gpus none");
    int cores = (int)number_at(api_get("/machine"), "cores");
    const char *script =
        "core=core-$(awk '/Cpus_allowed_list/ {print $2}' /proc/$$/status)\n"
        "mkdir $core || exit 9; sleep 0.02; rmdir $core; echo fthpo: loss=$OMP_NUM_THREADS";
    submit_script("endless", 100000, "resources: {cpus: 1}", script);
    submit_script("short", 2 * cores, "resources: {cpus: 1}", script);
    Json *search = search_ended("short");
    ck_assert_int_eq(count_of(search, "completed"), 2L * cores);
    ck_assert_double_eq(number_at(search, "best.objective"), 1);
    ck_assert_int_eq(count_in_search("endless", "failed"), 0);
}
END_TEST

START_TEST(a_daemon_that_a_command_starts_keeps_to_the_last_serve) {
    pretend_gpus();
    daemon_stop(daemon_start("--gpus 2 --slots 3"), SIGKILL);
    run_ok("fthpo status");
    Json *machine = api_get("/machine");
    ck_assert_int_eq(cJSON_GetArraySize(at(machine, "gpus")), 1);
    ck_assert_str_eq(text_at(machine, "gpus.0.uuid"), "GPU-2abc");
    ck_assert_double_eq(number_at(machine, "slots"), 3);
    run_ok("fthpo shutdown");
    daemon_stop(daemon_start(""), SIGTERM);
    run_ok("fthpo status");
    ck_assert_int_eq(cJSON_GetArraySize(at(api_get("/machine"), "gpus")), 4);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("placement");
    TCase *tests = test_case(suite, "placement");
    tcase_add_test(tests, each_trial_has_its_own_card_among_the_visible_ones);
    tcase_add_test(tests, fractions_fill_one_card_and_cpu_trials_see_none);
    tcase_add_test(tests, a_four_card_trial_is_not_starved);
    tcase_add_loop_test(tests, what_can_never_fit_is_refused, 0, 2);
    tcase_add_test(tests, a_search_keeps_to_the_cards_that_its_submitter_could_see);
    tcase_add_test(tests, a_card_that_others_hold_is_passed_over_until_it_is_free);
    tcase_add_test(tests, a_card_that_fails_every_trial_is_set_aside);
    tcase_add_test(tests, trials_get_cores_of_their_own_and_searches_share_them);
    tcase_add_test(tests, a_daemon_that_a_command_starts_keeps_to_the_last_serve);
    return suite;
}

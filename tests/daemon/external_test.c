/* Ask, report and finish, from a client's own loop. */
#include <signal.h>

#include "common/http_client.h"
#include "tests/daemon/trials.h"

static void submit_external(const char *more) {
    submit(test_format(
        "name: s\nexternal: true\nobjective: loss\nspace: {x: {uniform: [0, 1]}}\n%s", more));
}

static Reply ask(void) {
    Reply reply = api("POST", "/searches/s/ask", NULL);
    ck_assert_int_lt(reply.status, 300);
    return reply;
}

static Reply tell(const Json *trial, const char *call, const char *members) {
    return api("POST", test_format("/searches/s/trials/%g/%s", number_at(trial, "trial"), call),
               test_format("{\"attempt\": %g%s}", number_at(trial, "attempt"), members));
}

static Reply report(const Json *trial, int epoch, double loss) {
    return tell(trial, "reports",
                test_format(", \"epoch\": %d, \"metrics\": {\"loss\": %.17g}", epoch, loss));
}

START_TEST(a_loop_asks_until_the_search_is_over) {
    daemon_start("");
    submit_external("trials: 2\nearly_stopping: none");
    Json *first = ask().json, *second = ask().json;
    ck_assert_int_eq(ask().status, 202);
    ck_assert_str_eq(text_at(report(first, 1, 0.5).json, "action"), "continue");
    ck_assert_str_eq(text_at(tell(first, "finish", "").json, "state"), "completed");
    ck_assert_str_eq(text_at(tell(first, "finish", "").json, "state"), "completed");
    ck_assert_str_eq(text_at(report(first, 1, 0.5).json, "action"), "continue");
    ck_assert_int_eq(report(first, 2, 0.1).status, 409);
    Json *failed =
        tell(second, "finish", ", \"failure\": {\"kind\": \"exception\", \"message\": \"No\"}")
            .json;
    ck_assert_str_eq(text_at(failed, "failure.message"), "No");
    ck_assert_int_eq(ask().status, 204);
    ck_assert_double_eq(number_at(search_ended("s"), "best.objective"), 0.5);
}
END_TEST

START_TEST(paused_trials_come_back_across_restarts) {
    int daemon = daemon_start(""), resumed = 0, pauses = 0;
    submit_external("trials: 12\nepochs: 9\nresumable: true\nearly_stopping: asha");
    for (Reply next = ask(); next.status == 200; next = ask()) {
        int epoch = (int)number_at(next.json, "from_epoch");
        const char *action = "continue";
        resumed += epoch > 0;
        while (g_str_equal(action, "continue") && epoch++ < 9)
            action = text_at(
                report(next.json, epoch, number_at(next.json, "params.x") + 1.0 / epoch).json,
                "action");
        if (g_str_equal(action, "pause") && pauses++ % 4 == 0) {
            daemon_stop(daemon, SIGKILL);
            daemon = daemon_start("");
            ck_assert_str_eq(text_at(report(next.json, epoch, 0).json, "action"), "pause");
        }
        ck_assert_int_eq(tell(next.json, "finish", "").status, 200);
    }
    Json *search = search_ended("s");
    ck_assert_int_gt(resumed, 0);
    ck_assert_int_eq(cJSON_GetArraySize(at(search, "best.epochs")), 9);
    ck_assert_int_eq(count_of(search, "completed") + count_of(search, "pruned"), 12);
    ck_assert_double_gt(number_at(search, "epochs_saved"), 0);
}
END_TEST

START_TEST(a_client_that_vanishes_loses_its_trial) {
    daemon_start("");
    submit_external("trials: 1\ntimeout: 1s");
    Json *lost = ask().json;
    report(lost, 0, 0.5);
    Reply again;
    wait_until((again = ask()).status == 200);
    ck_assert_double_eq(number_at(again.json, "trial"), 1);
    ck_assert_double_eq(number_at(again.json, "attempt"), 2);
    ck_assert_int_eq(report(lost, 1, 0.1).status, 409);
    ck_assert_int_eq(tell(lost, "finish", "").status, 409);
    Json *search = search_ended("s");
    ck_assert_str_eq(text_at(search, "failures.0.kind"), "lost");
    ck_assert_ptr_null(at(trial_of("s", 1), "epochs.0"));
}
END_TEST

START_TEST(a_trials_own_rank_agrees_with_the_list) {
    daemon_start("");
    submit_external("trials: 30\nsampler: random\nearly_stopping: none");
    for (int i = 0; i < 20; i++) {
        Json *trial = ask().json;
        report(trial, 1, i * 7 % 5);
        if (i % 3)
            tell(trial, "finish", i % 4 ? "" : ", \"failure\": {}");
    }
    JSON_EACH (trial, at(api_get("/searches/s/trials"), "trials"))
        ck_assert_int_eq(json_int(trial_of("s", (int)number_at(trial, "number")), "rank", 0),
                         json_int(trial, "rank", 0));
}
END_TEST

START_TEST(bad_reports_are_refused_by_field) {
    static const char *const bad[][2] = {{", \"epoch\": 1", "metrics"},
                                         {", \"epoch\": -1, \"metrics\": {}", "epoch"},
                                         {", \"epoch\": \"one\", \"metrics\": {}", "epoch"},
                                         {", \"metrics\": {\"loss\": \"low\"}", "metrics"}};
    daemon_start("");
    submit_external("");
    Json *trial = ask().json;
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        Reply reply = tell(trial, "reports", bad[i][0]);
        ck_assert_int_eq(reply.status, 400);
        ck_assert_str_eq(text_at(reply.json, "error.field"), bad[i][1]);
    }
    ck_assert_int_eq(api("POST", "/searches/s/trials/9/reports", "{\"attempt\": 1}").status, 404);
    ck_assert_int_eq(api("POST", "/searches/t/ask", NULL).status, 404);
    ck_assert_str_eq(
        text_at(tell(trial, "reports", ", \"metrics\": {\"loss\": NaN}").json, "action"), "stop");
    ck_assert_str_eq(text_at(trial_of("s", 1), "failure.kind"), "diverged");
}
END_TEST

enum { CLIENTS = 32, CROWD_TRIALS = 320, CROWD_EPOCHS = 3 };

typedef struct {
    const char *url, *token;
    int handed_out[CROWD_TRIALS + 1];
    int errors;
} Crowd;

static void post(Crowd *crowd, HttpClient *client, int trial, const char *call, int epoch) {
    g_autofree char *path = g_strdup_printf("/api/v1/searches/s/trials/%d/%s", trial, call);
    g_autofree char *body = g_strdup_printf(
        "{\"attempt\": 1, \"epoch\": %d, \"metrics\": {\"loss\": %d}}", epoch, trial);
    g_autoptr(GString) reply = g_string_new(NULL);
    Error error;
    if (http_send(client, "POST", path, body, reply, &error) != 200)
        g_atomic_int_inc(&crowd->errors);
}

static void *work_until_over(void *data) {
    Crowd *crowd = data;
    g_autoptr(HttpClient) client = http_client_new(crowd->url, crowd->token);
    for (;;) {
        Error error;
        g_autoptr(Json) next = http_call(client, "POST", "/api/v1/searches/s/ask", NULL, &error);
        int trial = (int)json_int(next, "trial", 0);
        if (!next)
            g_atomic_int_inc(&crowd->errors);
        if (trial == 0)
            return NULL;
        g_atomic_int_inc(&crowd->handed_out[trial]);
        for (int epoch = 1; epoch <= CROWD_EPOCHS; epoch++)
            post(crowd, client, trial, "reports", epoch);
        post(crowd, client, trial, "finish", 0);
    }
}

START_TEST(thirty_two_clients_lose_nothing) {
    daemon_start("");
    submit_external(test_format("trials: %d\nsampler: tpe\nearly_stopping: none", CROWD_TRIALS));
    Crowd crowd = {read_text("home/url"), read_text("home/token")};
    GThread *clients[CLIENTS];
    for (int i = 0; i < CLIENTS; i++)
        clients[i] = g_thread_new("client", work_until_over, &crowd);
    for (int i = 0; i < CLIENTS; i++)
        g_thread_join(clients[i]);
    ck_assert_int_eq(crowd.errors, 0);
    for (int trial = 1; trial <= CROWD_TRIALS; trial++)
        ck_assert_int_eq(crowd.handed_out[trial], 1);
    ck_assert_int_eq(count_of(search_ended("s"), "completed"), CROWD_TRIALS);
    ck_assert_str_eq(run_ok("sqlite3 home/fthpo.db 'SELECT count(*) FROM reports'"),
                     test_format("%d\n", CROWD_TRIALS * CROWD_EPOCHS));
}
END_TEST

START_TEST(a_pause_is_repeated_after_the_search_has_resumed) {
    daemon_start("");
    submit_external("resumable: true");
    Json *trial = ask().json;
    api_post("/searches/s/pause", NULL);
    ck_assert_str_eq(text_at(report(trial, 1, 0.5).json, "action"), "pause");
    api_post("/searches/s/resume", NULL);
    ck_assert_str_eq(text_at(report(trial, 1, 0.5).json, "action"), "pause");
    ck_assert_str_eq(text_at(tell(trial, "finish", "").json, "state"), "queued");
    ck_assert_double_eq(number_at(ask().json, "from_epoch"), 1);
    ck_assert_int_eq(report(trial, 1, 0.5).status, 409);
}
END_TEST

START_TEST(a_paused_trial_that_is_pruned_ended_when_it_last_ran) {
    daemon_start("");
    submit_external("resumable: true");
    Json *trial = ask().json;
    api_post("/searches/s/pause", NULL);
    report(trial, 1, 0.5);
    ck_assert(cJSON_IsNull(at(trial_of("s", 1), "ended_at")));
    double cancelled_at = number_at(api_post("/searches/s/cancel", NULL), "ended_at");
    ck_assert_str_eq(text_at(trial_of("s", 1), "state"), "pruned");
    ck_assert_double_lt(number_at(trial_of("s", 1), "ended_at"), cancelled_at);
}
END_TEST

START_TEST(progress_before_any_report_counts_only_the_settings_that_exist) {
    daemon_start("");
    submit("name: s\nexternal: true\nobjective: loss\nspace: {x: {int: [1, 2]}}");
    tell(ask().json, "progress", ", \"step\": 5, \"steps\": 10");
    ck_assert_double_eq(number_at(api_get("/searches/s"), "progress.fraction"), 0.25);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("external");
    TCase *tests = test_case(suite, "external");
    tcase_add_test(tests, a_loop_asks_until_the_search_is_over);
    tcase_add_test(tests, paused_trials_come_back_across_restarts);
    tcase_add_test(tests, a_client_that_vanishes_loses_its_trial);
    tcase_add_test(tests, a_trials_own_rank_agrees_with_the_list);
    tcase_add_test(tests, bad_reports_are_refused_by_field);
    tcase_add_test(tests, thirty_two_clients_lose_nothing);
    tcase_add_test(tests, a_pause_is_repeated_after_the_search_has_resumed);
    tcase_add_test(tests, a_paused_trial_that_is_pruned_ended_when_it_last_ran);
    tcase_add_test(tests, progress_before_any_report_counts_only_the_settings_that_exist);
    return suite;
}

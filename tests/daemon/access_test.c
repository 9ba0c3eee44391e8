/* Who gets in, and the limits on what they send. */
#include <arpa/inet.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/daemon/trials.h"

static const char starts_a_command[] =
    "objective: loss\nspace: {x: {int: [1, 2]}}\ncommand: 'true'";

START_TEST(no_call_without_the_token_reads_or_starts_anything) {
    static const char *const calls[][2] = {
        {"POST", "/searches"},       {"POST", "/checks"},       {"GET", "/searches"},
        {"GET", "/searches/s"},      {"DELETE", "/searches/s"}, {"GET", "/searches/s/trials/1/log"},
        {"POST", "/searches/s/ask"}, {"GET", "/events"},        {"GET", "/machine"},
        {"POST", "/shutdown"},       {"GET", "/nothing"}};
    daemon_start("");
    const char *token = read_text("home/token");
    const char *wrong[] = {"", "0", test_format("%.63s", token), test_format("%s0", token),
                           "1.1.1.x"};
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(wrong); j++)
            ck_assert_int_eq(api_as(wrong[j], calls[i][0], calls[i][1], starts_a_command).status,
                             401);
    ck_assert_ptr_null(at(api_get("/searches"), "searches.0"));
    ck_assert_str_eq(run_ok("stat -c %%a home home/token"), "700\n600\n");
}
END_TEST

START_TEST(an_attempts_token_reports_for_that_attempt_alone) {
    daemon_start("--slots 4");
    g_setenv("HF_TOKEN", "hf_secret_of_the_submitter", true);
    submit_script("s", 2, "", "env >env-$n.tmp; mv env-$n.tmp env-$n\n" AWAIT("go"));
    submit_script("t", 1, "", AWAIT("go"));
    wait_until(exists("env-1") && exists("env-2"));
    const char *token =
        text_at(parse_json(read_text("home/searches/s/trials/1/job.json")), "token");
    const char *report = "{\"attempt\": 1, \"epoch\": 1, \"metrics\": {\"loss\": 1}}";
    ck_assert_int_eq(api_as(token, "POST", "/searches/s/trials/1/reports", report).status, 200);
    ck_assert_int_eq(api_as(token, "POST", "/searches/s/trials/2/reports", report).status, 403);
    ck_assert_int_eq(api_as(token, "POST", "/searches/t/trials/1/reports", report).status, 409);
    ck_assert_int_eq(
        api_as(token, "POST", "/searches/s/trials/1/finish", "{\"attempt\": 2}").status, 409);
    ck_assert_int_eq(api_as(token, "POST", "/searches", starts_a_command).status, 403);
    ck_assert_int_eq(api_as(token, "GET", "/searches/s/trials/1", NULL).status, 403);

    assert_contains(read_text("env-1"), "hf_secret_of_the_submitter");
    const char *public =
        run_ok("ps axww; cat daemon.out env-1 | grep -v HF_TOKEN; fthpo status --json;"
               "fthpo export s --format json; sqlite3 home/fthpo.db .dump");
    assert_lacks(public, token);
    assert_lacks(public, read_text("home/token"));
    assert_lacks(public, "hf_secret");
    ck_assert_str_eq(run_ok("stat -c %%a home/searches/s/env.json"), "600\n");
}
END_TEST

START_TEST(other_sites_get_nothing_from_a_browser) {
    daemon_start("");
    const char *headers =
        run_ok("curl -si -H 'Origin: http://elsewhere.example' $(cat home/url)/ | sed '/^\r$/q';"
               "curl -si -X OPTIONS -H 'Origin: http://elsewhere.example' $(cat "
               "home/url)/api/v1/searches");
    assert_contains(headers, "frame-ancestors 'none'");
    assert_contains(headers, "401");
    assert_lacks(headers, "Access-Control-Allow");
    assert_lacks(headers, "Set-Cookie");
}
END_TEST

START_TEST(input_past_a_limit_is_refused) {
    daemon_start("");
    ck_assert_int_eq(api("POST", "/searches", test_keep(g_strnfill(9 << 20, ' '), g_free)).status,
                     413);
    Reply deep =
        api("POST", "/searches/s/trials/1/reports", test_keep(g_strnfill(100000, '['), g_free));
    assert_contains(text_at(deep.json, "error.message"), "64 levels");
    Reply typo = api("POST", "/searches", test_format("%s\ntrails: 5", starts_a_command));
    ck_assert_int_eq(typo.status, 400);
    assert_contains(text_at(typo.json, "error.message"), "trials");
    ck_assert_int_eq(api("PUT", "/searches", "{}").status, 405);
    ck_assert_int_eq(api("GET", "/searches/..%2F..%2Ftoken", NULL).status, 404);
}
END_TEST

static int connect_to_daemon(void) {
    struct sockaddr_in address = {AF_INET,
                                  htons(strtol(strrchr(read_text("home/url"), ':') + 1, NULL, 10)),
                                  {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_eq(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    return fd;
}

START_TEST(slow_clients_hold_up_nobody_and_shutdown_is_clean) {
    int daemon = daemon_start("");
    const char *halves[] = {
        "", "GET /api/v1/sea",
        "POST /api/v1/searches HTTP/1.1\r\nHost: x\r\nContent-Length: 99\r\n\r\n{",
        test_format("GET /api/v1/events HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\n\r\n",
                    read_text("home/token"))};
    int fd = -1;
    for (size_t i = 0; i < 200; i++) {
        fd = connect_to_daemon();
        ck_assert_int_ge(write(fd, halves[i % 4], strlen(halves[i % 4])), 0);
    }
    char events[4096] = "";
    ck_assert_int_gt(read(fd, events, sizeof events - 1), 0);
    size_t size = strlen(events);
    submit_script("s", 2, "", "echo fthpo: loss=$n");
    ck_assert_int_eq(count_of(search_ended("s"), "completed"), 2);
    for (ssize_t got = 0; !strstr(events, "data: {\"search\": \"s\"}"); size += (size_t)got)
        ck_assert_int_gt(got = read(fd, events + size, sizeof events - 1 - size), 0);
    ck_assert_int_eq(daemon_stop(daemon, SIGTERM), 0);
    ck_assert(!exists("home/url"));
}
END_TEST

START_TEST(off_loopback_only_pinned_tls_is_spoken) {
    int daemon = daemon_start("--listen 0.0.0.0:0 --advertise 127.0.0.1");
    const char *url = read_text("home/url"), *pin = strchr(url, '#');
    assert_contains(url, "https://127.0.0.1:");
    submit_script("s", 2, "", "echo fthpo: loss=$n");
    ck_assert_int_eq(count_of(search_ended("s"), "completed"), 2);
    const char *authority = test_format("%.*s", (int)(pin - url) - 8, url + 8);
    ck_assert_int_ne(run_shell("curl -sf http://%s/", authority).status, 0);
    run_ok("FTHPO_URL='%s' FTHPO_TOKEN=$(cat home/token) fthpo status", url);
    Ran impostor = run_shell(
        "FTHPO_URL='https://%s#sha256//%043d=' FTHPO_TOKEN=$(cat home/token) fthpo status",
        authority, 0);
    ck_assert_int_eq(impostor.status, 1);
    assert_contains(impostor.err, "pinned");
    ck_assert_int_eq(daemon_stop(daemon, SIGTERM), 0);
    run_ok("cp home/tls.pem own.pem");
    daemon_start("--cert own.pem --key own.pem");
    assert_contains(read_text("home/url"), pin);
}
END_TEST

START_TEST(a_login_dies_with_its_daemon) {
    int daemon = daemon_start("");
    const char *login = text_at(api_post("/login", NULL), "token");
    ck_assert_int_eq(api_as(login, "GET", "/searches", NULL).status, 200);
    daemon_stop(daemon, SIGKILL);
    daemon_start("");
    ck_assert_int_eq(api_as(login, "GET", "/searches", NULL).status, 401);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("access");
    TCase *tests = test_case(suite, "access");
    tcase_add_test(tests, no_call_without_the_token_reads_or_starts_anything);
    tcase_add_test(tests, an_attempts_token_reports_for_that_attempt_alone);
    tcase_add_test(tests, other_sites_get_nothing_from_a_browser);
    tcase_add_test(tests, input_past_a_limit_is_refused);
    tcase_add_test(tests, slow_clients_hold_up_nobody_and_shutdown_is_clean);
    tcase_add_test(tests, off_loopback_only_pinned_tls_is_spoken);
    tcase_add_test(tests, a_login_dies_with_its_daemon);
    return suite;
}

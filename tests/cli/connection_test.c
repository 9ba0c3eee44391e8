/* How a command finds, starts and stops its daemon. */
#include <arpa/inet.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "tests/cli/searches.h"

static int daemon_pid(void) {
    int pid = (int)number_at(api_get("/machine"), "pid");
    ck_assert_int_gt(pid, 1);
    return pid;
}

static bool lock_is_free(void) {
    return run_shell("flock -ns \"$FTHPO_HOME/lock\" true").status == 0;
}

START_TEST(a_started_daemon_is_detached_from_the_command) {
    run_ok(
        "trap '' INT; FTHPO_HOME=$(realpath --relative-to=. \"$FTHPO_HOME\") fthpo status 9>held");
    int pid = daemon_pid();
    ck_assert_int_eq(getsid(pid), pid);
    ck_assert_str_eq(run_ok("readlink /proc/%d/cwd", pid), "/\n");
    assert_contains(run_ok("readlink /proc/%d/fd/2", pid), "/daemon.log");
    assert_lacks(run_shell("readlink /proc/%d/fd/*", pid).out, "/held");
}
END_TEST

START_TEST(racing_commands_share_one_daemon_which_shutdown_ends) {
    write_text("own.yaml", "external: true\nobjective: loss\nspace: {x: {uniform: [0, 1]}}\n");
    run_ok("seq 8 | xargs -P 8 -I N fthpo submit own.yaml");
    const Json *list = parse_json(run_ok("fthpo status --json"));
    ck_assert_int_eq(cJSON_GetArraySize(json_get(list, "searches")), 8);
    assert_contains(run_ok("fthpo shutdown"), "stopped");
    ck_assert(lock_is_free());
    assert_contains(run_ok("fthpo shutdown"), "No daemon is running");
    ck_assert(lock_is_free());
}
END_TEST

/* Returns a listening socket on loopback. */
static int listen_somewhere(int *port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert(bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, 8) == 0);
    ck_assert(getsockname(fd, (struct sockaddr *)&address, &size) == 0);
    *port = ntohs(address.sin_port);
    return fd;
}

START_TEST(a_stale_address_never_gets_the_token) {
    int port = 0, stranger = listen_somewhere(&port);
    run_ok("fthpo status && fthpo shutdown");
    run_ok("echo http://127.0.0.1:%d >\"$FTHPO_HOME/url\"; fthpo shutdown", port);
    run_ok("echo http://127.0.0.1:%d >\"$FTHPO_HOME/url\"; fthpo status", port);
    ck_assert_int_eq(poll(&(struct pollfd){stranger, POLLIN}, 1, 0), 0);
}
END_TEST

START_TEST(a_daemon_that_cannot_start_says_why) {
    Ran ran =
        run_shell("mkdir -p \"$FTHPO_HOME\"; seq 9999 >\"$FTHPO_HOME/fthpo.db\"; fthpo status");
    ck_assert_int_eq(ran.status, 1);
    assert_contains(strstr(ran.err, "the daemon didn't start"), "not a database");
    assert_contains(run_shell("touch file; FTHPO_HOME=file/home fthpo status").err, "FTHPO_HOME");
}
END_TEST

START_TEST(serve_takes_its_options_and_a_remote_command_reaches_it) {
    daemon_start("--slots=3");
    ck_assert_double_eq(number_at(api_get("/machine"), "slots"), 3);
    const char *remote = "export FTHPO_URL=$(cat \"$FTHPO_HOME/url\") "
                         "FTHPO_TOKEN=$(cat \"$FTHPO_HOME/token\") FTHPO_HOME=elsewhere;";
    assert_contains(run_ok("%s fthpo status", remote), "No searches yet");
    ck_assert_int_eq(run_shell("%s FTHPO_TOKEN=wrong fthpo status", remote).status, 1);
    assert_contains(run_shell("%s FTHPO_TOKEN= fthpo status", remote).err, "set FTHPO_TOKEN");
    assert_contains(run_shell("%s FTHPO_URL=${FTHPO_URL#http://} fthpo status", remote).err,
                    "FTHPO_URL must be");
    run_ok("%s fthpo shutdown; test ! -e elsewhere", remote);
    wait_until(lock_is_free());
}
END_TEST

START_TEST(run_outlasts_its_daemon) {
    write_held_grid("held");
    run_ok("{ fthpo run held.yaml; echo $? >status; } >out 2>&1 &");
    wait_until(has_result("held"));
    ck_assert_int_eq(kill(daemon_pid(), SIGKILL), 0);
    wait_until(lock_is_free());
    run_ok(_i ? "touch go" : "touch go; fthpo status"); /* with no other command, run starts one */
    wait_until(run_shell("test -s status").status == 0);
    ck_assert_str_eq(read_text("status"), "0\n");
    assert_contains(read_text("out"), "3 completed");
}
END_TEST

START_TEST(open_keeps_the_token_off_the_command_line) {
    run_grid("grid");
    const char *link = test_format("%s/#token=%s&search=grid\n", read_text("home/url"),
                                   text_at(api_post("/login", NULL), "token"));
    Ran printed = run_shell("fthpo open --print");
    ck_assert_str_eq(printed.out, link);
    assert_contains(printed.err, "ssh -N -L");
    write_text("xdg-open",
               "#!/bin/sh\n{ stat -c '%a %n' \"$@\"; cat \"$@\"; } >seen && touch done\n");
    run_ok("chmod +x xdg-open; PATH=$PWD:$PATH DISPLAY=none fthpo open");
    wait_until(exists("done"));
    assert_contains(run_ok("head -1 seen"), "600 ");
    assert_lacks(run_ok("head -1 seen"), "token=");
    assert_contains(read_text("seen"), "/#token=");
}
END_TEST

START_TEST(run_starts_no_daemon_after_a_shutdown) {
    write_held_grid("held");
    run_ok("{ fthpo run held.yaml; echo $? >status; } >out 2>&1 &");
    wait_until(has_result("held"));
    run_ok("fthpo shutdown; touch go");
    wait_until(run_shell("test -s status").status == 0);
    ck_assert_str_eq(read_text("status"), "1\n");
    assert_contains(read_text("out"), "the daemon was shut down");
    ck_assert(lock_is_free());
    assert_contains(run_ok("fthpo wait held"), "3 completed");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("connection");
    TCase *connection = test_case(suite, "connection");
    tcase_add_test(connection, a_started_daemon_is_detached_from_the_command);
    tcase_add_test(connection, racing_commands_share_one_daemon_which_shutdown_ends);
    tcase_add_test(connection, a_stale_address_never_gets_the_token);
    tcase_add_test(connection, a_daemon_that_cannot_start_says_why);
    tcase_add_test(connection, serve_takes_its_options_and_a_remote_command_reaches_it);
    tcase_add_loop_test(connection, run_outlasts_its_daemon, 0, 2);
    tcase_add_test(connection, open_keeps_the_token_off_the_command_line);
    tcase_add_test(connection, run_starts_no_daemon_after_a_shutdown);
    return suite;
}

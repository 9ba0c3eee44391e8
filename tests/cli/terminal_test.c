/* The command on a pseudo-terminal. */
#include <pty.h>
#include <signal.h>
#include <unistd.h>

#include "tests/cli/searches.h"

enum { ROWS = 20 };

typedef struct {
    int fd;
    pid_t pid;
    GString *seen;
} Terminal;

static void free_string(void *text) {
    g_string_free(text, TRUE);
}

static Terminal terminal_open(int columns, const char *command) {
    Terminal terminal = {.seen = test_keep(g_string_new(NULL), free_string)};
    const char *line = test_format("exec env -u NO_COLOR TERM=xterm LC_ALL=C.UTF-8 %s", command);
    terminal.pid = forkpty(&terminal.fd, NULL, NULL, &(struct winsize){ROWS, columns});
    ck_assert_int_ge(terminal.pid, 0);
    if (terminal.pid == 0) {
        signal(SIGINT, SIG_DFL);
        signal(SIGHUP, SIG_DFL);
        execl("/bin/sh", "sh", "-c", line, NULL);
        _exit(127);
    }
    return terminal;
}

static bool read_more(Terminal *terminal) {
    char bytes[4096];
    ssize_t size = read(terminal->fd, bytes, sizeof bytes);
    return size > 0 && g_string_append_len(terminal->seen, bytes, size);
}

static void await_text(Terminal *terminal, const char *text) {
    while (!strstr(terminal->seen->str, text) && read_more(terminal))
        continue;
    assert_contains(terminal->seen->str, text);
}

static int finish(Terminal *terminal) {
    while (read_more(terminal))
        continue;
    return exit_status_of(terminal->pid);
}

static const char *shown_by(int columns, const char *command) {
    Terminal terminal = terminal_open(columns, command);
    ck_assert_int_eq(finish(&terminal), 0);
    return terminal.seen->str;
}

static int widest_line(const char *text) {
    g_autoptr(GRegex) codes = g_regex_new("\033\\[[0-9]*[a-zA-Z]|\r", 0, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(codes, text, -1, 0, "", 0, NULL);
    int widest = 0, width = 0;
    for (const char *at = plain; *at; at = g_utf8_next_char(at)) {
        width = *at == '\n' ? 0 : width + 1 + g_unichar_iswide(g_utf8_get_char(at));
        widest = MAX(widest, width);
    }
    return widest;
}

START_TEST(run_redraws_its_progress_in_place) {
    write_held_grid("held");
    Terminal terminal = terminal_open(80, "fthpo run held.yaml");
    await_text(&terminal, "1 running");
    await_text(&terminal, "░░░");
    run_ok("touch go");
    ck_assert_int_eq(finish(&terminal), 0);
    const char *last = g_strrstr(terminal.seen->str, "A\033[J");
    assert_contains(last, "Winner");
    assert_lacks(last, "running");
}
END_TEST

START_TEST(ctrl_c_pauses_run_but_not_wait) {
    write_held_grid("held");
    Terminal run = terminal_open(80, "fthpo run held.yaml");
    await_text(&run, "1 running");
    ck_assert_int_eq(write(run.fd, "\003", 1), 1);
    ck_assert_int_eq(finish(&run), 130);
    assert_contains(run.seen->str, "fthpo resume held");
    ck_assert_str_eq(state_of("held"), "paused");

    run_ok("fthpo resume");
    Terminal wait = terminal_open(80, "fthpo wait");
    await_text(&wait, "1 running");
    ck_assert_int_eq(write(wait.fd, "\003", 1), 1);
    ck_assert_int_eq(finish(&wait), 130);
    ck_assert_str_eq(state_of("held"), "running");
}
END_TEST

START_TEST(a_lost_terminal_leaves_the_search_running) {
    write_held_grid("held");
    Terminal terminal = terminal_open(80, "fthpo run held.yaml");
    await_text(&terminal, "1 running");
    close(terminal.fd);
    ck_assert_int_ne(exit_status_of(terminal.pid), 0);
    assert_contains(run_ok("touch go; fthpo wait"), "3 completed");
}
END_TEST

START_TEST(status_fits_any_width) {
    write_grid("wide", "echo fthpo: loss=9\necho fthpo: loss=$1\n", "");
    run_ok("fthpo run wide.yaml --set 'space.a_parameter_with_a_long_name={choice: [0.123456]}' "
           "--set 'space.prompt={choice: [%s]}'",
           "日本語の長い文がここにあります日本語の長い文がここにあります");
    for (int columns = 40; columns <= 160; columns += 17) {
        char *report = (char *)shown_by(columns, "fthpo status wide");
        assert_contains(report, "1.0000");
        *strstr(report, "Winner") = '\0'; /* its exact values and its path are never cut */
        ck_assert_int_le(widest_line(report), columns);
        ck_assert_int_le(widest_line(shown_by(columns, "fthpo status")), columns);
    }
    assert_contains(shown_by(100, "fthpo status wide"), "█▁");
}
END_TEST

START_TEST(no_color_is_plain) {
    run_grid("grid");
    const char *shown = shown_by(80, "NO_COLOR=1 fthpo status grid");
    assert_contains(shown, "Rank");
    assert_lacks(shown, "\033");
    ck_assert(g_str_is_ascii(shown));
}
END_TEST

START_TEST(a_log_as_the_api_gives_it_is_still_harmless_on_a_terminal) {
    write_grid("wild", "printf '\\033]0;title\\007\\n'; echo fthpo: loss=1\n", "");
    run_ok("fthpo run wild.yaml --trials 1");
    assert_contains(run_ok("fthpo logs 1 --json"), "\033]0;title\007");
    assert_contains(shown_by(80, "fthpo logs 1 --json"), "\\x1b]0;title\\x07");
}
END_TEST

START_TEST(watch_follows_a_search_within_the_terminal) {
    write_held_grid("held");
    run_ok("fthpo submit held.yaml --set 'space.x={int: [1, 30]}' --trials 30");
    Terminal terminal = terminal_open(50, "fthpo status held --watch");
    await_text(&terminal, "1 running");
    run_ok("touch go");
    await_text(&terminal, "30 completed");
    kill(terminal.pid, SIGTERM);
    finish(&terminal);
    ck_assert_int_le(widest_line(terminal.seen->str), 50);
    ck_assert_int_lt(occurrences(g_strrstr(terminal.seen->str, "\033[J"), "\n"), ROWS);
}
END_TEST

START_TEST(status_says_what_each_gpu_is_doing) {
    write_text("nvidia-smi", "#!/bin/sh\necho '0, GPU-aaaa, 81920, 512, First Card'\necho '1, "
                             "GPU-bbbb, 81920, 512, Second Card'\n");
    run_ok("chmod +x nvidia-smi");
    write_held_grid("held");
    run_ok("PATH=$PWD:$PATH env -u CUDA_VISIBLE_DEVICES fthpo submit held.yaml");
    wait_until(has_result("held"));
    const char *shown = shown_by(100, "fthpo status");
    assert_contains(strstr(shown, "First Card"), "held trial 1");
    assert_contains(strstr(shown, "Second Card"), "idle");
    assert_contains(shown, "0.5/80 GiB");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("terminal");
    TCase *terminal = test_case(suite, "terminal");
    tcase_add_test(terminal, run_redraws_its_progress_in_place);
    tcase_add_test(terminal, ctrl_c_pauses_run_but_not_wait);
    tcase_add_test(terminal, a_lost_terminal_leaves_the_search_running);
    tcase_add_test(terminal, status_fits_any_width);
    tcase_add_test(terminal, no_color_is_plain);
    tcase_add_test(terminal, a_log_as_the_api_gives_it_is_still_harmless_on_a_terminal);
    tcase_add_test(terminal, watch_follows_a_search_within_the_terminal);
    tcase_add_test(terminal, status_says_what_each_gpu_is_doing);
    return suite;
}

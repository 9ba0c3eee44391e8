#include <sys/resource.h>

#include "tests/runner/suites.h"
#include "trial-runner/log.h"
#include "trial-runner/report_scanner.h"

static const struct {
    const char *command, *curve, *warning;
} LINES[] = {
    {"echo fthpo: epoch=0.5 loss=0.41 accuracy=0.87", "0.5=0.41"},
    {"echo 'fthpo: {\"epoch\": 2, \"loss\": 1e-3}' >&2", "2=0.001"},
    {"echo fthpo: loss=3; echo fthpo: other=1; echo fthpo: loss=2", "1=3 2=2"},
    {"echo fthpo: loss=nan; echo 'fthpo: {\"loss\": -Infinity}'", "1=nan 2=-inf"},
    {"printf 'fthpo: loss=1\\r\\nfthpo:\\tepoch=2, loss=2'", "1=1 2=2"},
    {"printf '\\r 10%%|#|\\r 20%%|##|'; echo fthpo: loss=1", "1=1"},
    {"printf 'fthpo: lo'; printf 'a bar' >&2; sleep 0.05; echo ss=1", "1=1"},
    {"echo INFO:root:fthpo: loss=1", "1=1"},
    {"echo fthpo: loss=1fthpo: loss=2", "1=1 2=2"},
    {"set -x; echo fthpo: loss=1", "1=1"},
    {"echo '    print(\"fthpo: loss=1\")'", ""},
    {"echo fthpo: loss=0,41", "", "the value of loss is not a number"},
    {"echo fthpo: loss=1 phase=eval", "1=1", "the value of phase is not a number"},
    {"echo INFO fthpo: loss=1 phase=eval", "1=1", "the value of phase is not a number"},
    {"echo started by fthpo: with rate=1", ""},
    {"echo fthpo: loss 0.4", "", "is not NAME=NUMBER"},
    {"echo fthpo: epoch=one loss=1", "", "epoch must be a number"},
    {"echo \"fthpo: {'loss': 1}\"", "", "can't read all of the report"},
    {"printf 'fthpo: loss=1\\0002\\n'", "", "not UTF-8"},
    {"printf 'fthpo: loss=1%070000d\\n' 0; echo fthpo: loss=2", "1=2", "longer than 64 KiB"},
};

START_TEST(lines_become_reports_or_warnings) {
    MockDaemon *mock = mock_start();
    run_job(LINES[_i].command, NULL);
    ck_assert_str_eq(mock_curve(mock, "loss"), LINES[_i].curve);
    const char *notes = json_text(mock_calls(mock, "notes"));
    assert_contains(notes, LINES[_i].warning ? LINES[_i].warning : "[]");
    assert_no_failure(mock);
}
END_TEST

START_TEST(a_resumed_trial_counts_on_from_its_epoch) {
    MockDaemon *mock = mock_start();
    run_ok("mkdir -p trial/model && echo first attempt >trial/log");
    run_job("test -d trial/model && echo fthpo: loss=1", "{\"attempt\": 2, \"from_epoch\": 2}");
    ck_assert_str_eq(mock_curve(mock, "loss"), "3=1");
    ck_assert(g_str_has_prefix(read_text("trial/log"), "first attempt\n[fthpo] attempt 2"));
}
END_TEST

START_TEST(floods_hide_no_report_and_cost_bounded_room) {
    MockDaemon *mock = mock_start();
    run_job("echo the head; head -c 300000000 /dev/zero; echo fthpo: loss=1;"
            "head -c 10000000 /dev/urandom; echo; echo fthpo: loss=2;"
            "yes '50%|##| 1/2' | tr '\\n' '\\r' | head -c 30000000 >&2; echo fthpo: loss=3;"
            "yes | head -c 30000000; echo fthpo: loss=4; echo the tail; exit 1",
            NULL);
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    ck_assert_int_lt(usage.ru_maxrss, 200 << 10);
    ck_assert_str_eq(mock_curve(mock, "loss"), "1=1 2=2 3=3 4=4");
    assert_contains(json_string(mock_failure(mock), "message", ""), "the tail");
    run_ok("test $(wc -c <trial/log) -le %d", LOG_LIMIT_BYTES);
    ck_assert_str_eq(run_ok("head -c 9 trial/log; tail -n 1 trial/log"), "the head\nthe tail\n");
    run_ok("grep -aq 'output is left out here' trial/log");
}
END_TEST

static void collect(void *found, const GString *text, bool starts_line) {
    g_string_append_printf(found, "%d[%s]", starts_line, text->str);
}

static const char *scan(const GString *stream, GRand *cuts) {
    GString *found = g_string_new(NULL);
    ReportScanner scanner = report_scanner_new(collect, found);
    for (size_t at = 0, size = 0; at < stream->len; at += size) {
        size = cuts ? (size_t)g_rand_int_range(cuts, 1, 9) : stream->len;
        size = MIN(size, stream->len - at);
        report_scanner_feed(&scanner, stream->str + at, size);
    }
    report_scanner_close(&scanner);
    return kept_text(found);
}

START_TEST(reports_do_not_depend_on_where_reads_end) {
    static const char *const PIECES[] = {"fthpo:", "fthpo", "ft", "f", "\n", "\r", "+", " a=1"};
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    g_autoptr(GString) stream = g_string_new("fthpo: a=1\n");
    for (int i = 0; i < 20000; i++)
        g_string_append(stream, PIECES[g_rand_int_range(random, 0, G_N_ELEMENTS(PIECES))]);
    const char *whole = scan(stream, NULL);
    ck_assert(g_str_has_prefix(whole, "1[ a=1]"));
    ck_assert(g_str_equal(scan(stream, random), whole));
}
END_TEST

void add_report_tests(Suite *suite) {
    TCase *tests = test_case(suite, "reports");
    tcase_add_loop_test(tests, lines_become_reports_or_warnings, 0, G_N_ELEMENTS(LINES));
    tcase_add_test(tests, a_resumed_trial_counts_on_from_its_epoch);
    tcase_add_test(tests, floods_hide_no_report_and_cost_bounded_room);
    tcase_add_test(tests, reports_do_not_depend_on_where_reads_end);
}

/* The page in a real browser, against a real daemon. */
#include "tests/cli/searches.h"
#include "tests/page/browser.h"

#define MARKUP "<img src=x onerror=window.ran=1></script><b id=planted>"
#define RANKING "[data-key='card Ranking'] tbody"
#define COLUMN(n)                                                                                  \
    "[...document.querySelectorAll(`" RANKING " td:nth-child(" #n ")`)].map(e => e.textContent)"
/* Whether every canvas has something drawn on it. */
#define ALL_PAINTED                                                                                \
    "[...document.querySelectorAll('canvas')].every(c => c.getContext('2d')"                       \
    ".getImageData(0, 0, c.width, c.height).data.some(byte => byte))"

static const char *login_link(const char *search) {
    return g_strchomp((char *)run_ok("fthpo open %s --print", search));
}

static void assert_true(Browser *browser, const char *expression) {
    ck_assert_msg(g_str_equal(browser_value(browser, expression), "true"), "false: %s", expression);
}

static void log_in_by_hand(Browser *browser, const char *token) {
    browser_value(browser, test_format("document.querySelector('input').value = `%s`", token));
    browser_press(browser, "input", "");
}

START_TEST(nothing_shows_without_the_token) {
    Browser *browser = browser_start();
    if (!browser)
        return;
    run_grid("private");
    browser_visit(browser, run_ok("tr -d '\\n' <\"$FTHPO_HOME/url\""));
    browser_await(browser, "h1", "Log in");
    log_in_by_hand(browser, "wrong");
    browser_await(browser, "main", "refused that token");
    assert_lacks(browser_value(browser, "document.body.textContent"), "private");
    log_in_by_hand(browser, run_ok("cat \"$FTHPO_HOME/token\""));
    browser_await(browser, "h1", "private");
    assert_lacks(browser_value(browser, "JSON.stringify(localStorage)"), read_text("home/token"));
    browser_press(browser, "button", "Log out");
    browser_await(browser, "h1", "Log in");

    browser_visit(browser, login_link("private"));
    browser_await(browser, "h1", "private");
    ck_assert_str_eq(browser_value(browser, "location.hash + document.cookie"), "#search=private");
    browser_value(browser, "location.hash = 'search=absent'");
    browser_await(browser, "h1", "Not found");
}
END_TEST

START_TEST(a_search_is_followed_and_steered_by_keyboard) {
    Browser *browser = browser_start();
    if (!browser)
        return;
    daemon_start("");
    browser_visit(browser, login_link(""));
    browser_await(browser, "h1", "No searches yet");
    write_held_grid("held");
    run_ok("fthpo submit held.yaml");
    browser_await(browser, "[data-key='card Running']", "9.0000");
    browser_press(browser, "button", "Pause");
    browser_await(browser, ".title", "Resume");
    ck_assert_str_eq(state_of("held"), "paused");
    browser_press(browser, "button", "Resume");
    browser_await(browser, ".title", "Pause");

    browser_press(browser, "th button", "loss");
    browser_press(browser, "th button", "loss");
    run_ok("touch go");
    browser_await(browser, ".title", "completed");
    browser_await(browser, RANKING, "3.0000");
    ck_assert_str_eq(browser_value(browser, COLUMN(4)), "3.0000,2.0000,1.0000");
    ck_assert_str_eq(browser_value(browser, "document.activeElement.textContent"), "loss");

    run_ok("rm go; fthpo submit held.yaml --name second");
    browser_await(browser, "h1", "second");
    browser_value(browser, "window.confirm = () => true");
    browser_press(browser, "button", "Cancel");
    browser_await(browser, ".title", "cancelled");
    ck_assert_str_eq(state_of("second"), "cancelled");

    run_ok("fthpo shutdown");
    browser_await(browser, ".alert", "No answer from the daemon");
    daemon_start(test_format("--listen %s", browser_value(browser, "location.host")));
    browser_await(browser, "h1", "Log in again");
    browser_value(browser, test_format("location = '%s'", login_link("held")));
    browser_await(browser, "h1", "held");
}
END_TEST

static void run_search_full_of_markup(void) {
    write_grid("wild",
               "echo '" MARKUP "'\nprintf '10%%\\r100%%\\n'\n"
               "[ $1 = 3 ] && printf 'Traceback (most recent call last):\\n"
               "  File \"a.py\", line 1\\nValueError: " MARKUP "\\n' >&2 && exit 1\n"
               "echo fthpo: loss=9\necho 'fthpo: {\"loss\": '$1', \"<i>m</i>\": 1}'\n",
               "");
    run_ok("fthpo run wild.yaml --set 'space.prompt={choice: [\"" MARKUP "\"]}'");
}

static void point_at_the_winner(Browser *browser) {
    const char *place = browser_value(
        browser,
        "(c => (c.scrollIntoView(), `\"x\": ${c.getBoundingClientRect().x + c.targets.at(-1).x}, "
        "\"y\": ${c.getBoundingClientRect().y + "
        "c.targets.at(-1).y}`))(document.querySelector('canvas'))");
    browser_call(browser, "Input.dispatchMouseEvent",
                 test_format("{\"type\": \"mouseMoved\", %s}", place));
}

static void check_search_and_trial(Browser *browser) {
    browser_await(browser, RANKING, MARKUP);
    browser_await(browser, ".title + .failure", "ValueError: " MARKUP);
    assert_true(browser, "document.querySelectorAll('canvas').length === 5 && " ALL_PAINTED);
    point_at_the_winner(browser);
    browser_await(browser, "#tip", "loss 1.0000x 1prompt " MARKUP);
    assert_true(browser, "!window.ran && !document.querySelector('img, #planted')");
    browser_press(browser, RANKING " a", test_format("%d", trial_with("wild", 1)));
    browser_await(browser, "[data-key='card Epochs']", "<i>m</i>");
    browser_await(browser, "[data-key='card Parameters']", MARKUP);
    assert_true(browser, "!window.ran && !document.querySelector('img, i, #planted')");
}

START_TEST(markup_stays_text_on_the_page_and_in_its_export) {
    Browser *browser = browser_start();
    if (!browser)
        return;
    run_search_full_of_markup();
    browser_visit(browser, login_link("wild"));
    check_search_and_trial(browser);
    browser_await(browser, ".log", MARKUP "\n100%\n");

    run_ok("fthpo export -o wild.html && ! grep -Ff \"$FTHPO_HOME/token\" wild.html");
    run_ok("fthpo shutdown");
    browser_visit(browser, test_format("file://%s", scratch_path("wild.html")));
    check_search_and_trial(browser);
    assert_true(browser, "!document.querySelector('.action') && "
                         "performance.getEntriesByType('resource').length === 0");
}
END_TEST

START_TEST(it_suits_a_phone_in_the_dark) {
    Browser *browser = browser_start();
    if (!browser)
        return;
    const char *brightness = "parseInt(getComputedStyle(document.body).backgroundColor.slice(4))";
    run_search_full_of_markup();
    browser_call(browser, "Emulation.setDeviceMetricsOverride",
                 "{\"width\": 360, \"height\": 700, \"deviceScaleFactor\": 1, \"mobile\": true}");
    browser_visit(browser, login_link("wild"));
    browser_await(browser, RANKING, MARKUP);
    assert_true(browser, "document.documentElement.scrollWidth <= 360");
    assert_true(browser, test_format("%s > 200", brightness));
    browser_call(browser, "Emulation.setEmulatedMedia",
                 "{\"features\": [{\"name\": \"prefers-color-scheme\", \"value\": \"dark\"}]}");
    assert_true(browser, test_format("%s < 50", brightness));
}
END_TEST

START_TEST(a_large_search_shows_its_leaders_first_and_then_the_rest) {
    Browser *browser = browser_start();
    if (!browser)
        return;
    daemon_start("");
    submit("name: large\nexternal: true\ntrials: 120\nsampler: random\nobjective: loss\n"
           "space: {x: {uniform: [0, 1]}}");
    for (int i = 0; i < 120; i++)
        api_post("/searches/large/ask", NULL);
    api_post("/searches/large/cancel", NULL);
    browser_visit(browser, login_link("large"));
    browser_await(browser, "h1", "large");
    const char *limits = "performance.getEntriesByType('resource')"
                         ".flatMap(entry => entry.name.match(/limit=\\d+/) ?? []).join()";
    wait_until(g_str_equal(
        browser_value(
            browser,
            "document.querySelector(\"[data-key='card Ranking'] small\")?.textContent ?? ''"),
        "120 trials"));
    ck_assert(g_str_has_prefix(browser_value(browser, limits), "limit=100,"));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("page");
    TCase *page = test_case(suite, "page");
    tcase_add_test(page, nothing_shows_without_the_token);
    tcase_add_test(page, a_search_is_followed_and_steered_by_keyboard);
    tcase_add_test(page, markup_stays_text_on_the_page_and_in_its_export);
    tcase_add_test(page, it_suits_a_phone_in_the_dark);
    tcase_add_test(page, a_large_search_shows_its_leaders_first_and_then_the_rest);
    return suite;
}

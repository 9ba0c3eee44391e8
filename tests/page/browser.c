#include "tests/page/browser.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "common/files.h"

struct Browser {
    int commands;
    FILE *replies;
    int last_id;
    const char *session;
};

static const char *quoted(const char *text) {
    GString *out = g_string_new(NULL);
    json_append_string(out, text);
    return test_keep(g_string_free(out, FALSE), g_free);
}

static void check_event(const Json *message, const char *text) {
    const Json *entry = json_get(json_get(message, "params"), "entry");
    const char *method = json_string(message, "method", "");
    /* The network's errors include the replies that a test asks for, such as 401. */
    bool logged = g_str_equal(json_string(entry, "level", ""), "error") &&
                  !g_str_equal(json_string(entry, "source", ""), "network");
    ck_assert_msg(!logged && !g_str_equal(method, "Runtime.exceptionThrown"), "%.1500s", text);
}

static const Json *next_message(Browser *browser) {
    g_autofree char *text = NULL;
    size_t size = 0;
    ck_assert_msg(getdelim(&text, &size, '\0', browser->replies) > 0, "Chromium ended: %.1500s",
                  read_text("chromium.log"));
    const Json *message = parse_json(text);
    check_event(message, text);
    return message;
}

const Json *browser_call(Browser *browser, const char *method, const char *parameters) {
    const char *session =
        browser->session ? test_format(", \"sessionId\": \"%s\"", browser->session) : "";
    const char *command = test_format("{\"id\": %d, \"method\": \"%s\", \"params\": %s%s}",
                                      ++browser->last_id, method, parameters, session);
    ck_assert(write_all(browser->commands, command, strlen(command) + 1));
    const Json *message = next_message(browser);
    while (json_int(message, "id", 0) != browser->last_id)
        message = next_message(browser);
    return json_get(message, "result");
}

static void launch(int commands, int replies) {
    char *argv[] = {"sh", "-c",
                    "HOME=$PWD TMPDIR=$PWD exec chromium --headless --no-sandbox --disable-gpu "
                    "--remote-debugging-pipe --user-data-dir=profile --window-size=1280,900 "
                    "--no-first-run --no-proxy-server --disable-background-networking "
                    "--disable-component-update --disable-extensions --disable-dev-shm-usage "
                    "--host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' "
                    "about:blank >chromium.log 2>&1",
                    NULL};
    ck_assert(g_spawn_async_with_pipes_and_fds(NULL, (const char *const *)argv, NULL,
                                               G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                                               NULL, NULL, -1, -1, -1, (int[]){commands, replies},
                                               (int[]){3, 4}, 2, NULL, NULL, NULL, NULL, NULL));
    close(commands);
    close(replies);
}

static void attach(Browser *browser) {
    const Json *target = browser_call(browser, "Target.createTarget", "{\"url\": \"about:blank\"}");
    const char *which = test_format("{\"targetId\": \"%s\", \"flatten\": true}",
                                    json_string(target, "targetId", ""));
    browser->session =
        json_string(browser_call(browser, "Target.attachToTarget", which), "sessionId", NULL);
    ck_assert_ptr_nonnull(browser->session);
    browser_call(browser, "Runtime.enable", "{}");
    browser_call(browser, "Log.enable", "{}");
}

Browser *browser_start(void) {
    if (run_shell("command -v chromium").status != 0) {
        test_skip("chromium is not installed");
        return NULL;
    }
    int commands[2] = {0}, replies[2] = {0};
    ck_assert(pipe2(commands, O_CLOEXEC) == 0 && pipe2(replies, O_CLOEXEC) == 0);
    launch(commands[0], replies[1]);
    Browser *browser = test_keep(g_new0(Browser, 1), g_free);
    *browser = (Browser){commands[1], fdopen(replies[0], "r")};
    attach(browser);
    return browser;
}

void browser_visit(Browser *browser, const char *url) {
    browser_call(browser, "Page.navigate", test_format("{\"url\": %s}", quoted(url)));
}

const char *browser_value(Browser *browser, const char *expression) {
    const char *code = quoted(test_format("String(%s)", expression));
    const Json *reply =
        browser_call(browser, "Runtime.evaluate", test_format("{\"expression\": %s}", code));
    return json_string(json_get(reply, "result"), "value", "");
}

void browser_await(Browser *browser, const char *selector, const char *text) {
    const char *shown = test_format("document.querySelector(%s).textContent", quoted(selector));
    for (int tries = 0; tries < 1200 && !strstr(browser_value(browser, shown), text); tries++)
        g_usleep(50000);
    assert_contains(browser_value(browser, shown), text);
}

void browser_press(Browser *browser, const char *selector, const char *text) {
    const char *focus = test_format(
        "[...document.querySelectorAll(%s)].find(e => e.textContent === %s).focus() ?? 'found'",
        quoted(selector), quoted(text));
    ck_assert_msg(*browser_value(browser, focus), "no %s reads \"%s\"", selector, text);
    browser_call(browser, "Input.dispatchKeyEvent",
                 "{\"type\": \"keyDown\", \"key\": \"Enter\", \"windowsVirtualKeyCode\": 13, "
                 "\"text\": \"\\r\"}");
}

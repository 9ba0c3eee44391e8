/* Headless Chromium, driven through its DevTools pipe. It can reach 127.0.0.1 and nothing else. A
 * script error or a breach of the content security policy on the page fails the test. */
#pragma once

#include "tests/support/support.h"

typedef struct Browser Browser;

/* NULL after test_skip, where there is no Chromium. It lives until the test ends. */
Browser *browser_start(void);
/* Any DevTools method, with its parameters as JSON; returns the result. */
const Json *browser_call(Browser *browser, const char *method, const char *parameters);
void browser_visit(Browser *browser, const char *url);
/* The value of a JavaScript expression as text, or "" where it throws. */
const char *browser_value(Browser *browser, const char *expression);
/* Waits until the element has this among its text. */
void browser_await(Browser *browser, const char *selector, const char *text);
/* Focuses the first such element that has this text, and presses Enter. */
void browser_press(Browser *browser, const char *selector, const char *text);

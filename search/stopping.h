/* The early-stopping rules: whether a trial goes on, and which paused one is taken up again. */
#pragma once

#include "search/window.h"

/* A first guess at how much of a trial is run under early stopping. */
#define STOPPING_USUAL_SHARE 0.6

/* Whether the spec's rule can cut a trial short at all. */
bool stopping_is_on(const Spec *spec);
/* For a running trial that has just reported, and has epochs left. */
bool stopping_lets_go_on(const Window *window, int number);
/* Whether a trial that isn't let go on may be taken up again. */
bool stopping_pauses(const Spec *spec);
/* A paused trial that deserves a free slot more than a new trial would, or 0. */
int stopping_pick(const Window *window);
/* Whether a paused trial would get a slot as things stand, were there enough of them. */
bool stopping_would_resume(const Window *window, int number);

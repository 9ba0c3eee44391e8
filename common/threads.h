/* How many threads the runner gave this process. */
#pragma once

/* FTHPO_THREADS; `fallback` unless that is a positive number. */
int threads_given(int fallback);

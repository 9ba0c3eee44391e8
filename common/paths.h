/* Where fthpo's state, its own programs and a user's files are. The caller frees each result. */
#pragma once

/* Links stay as they are named, but for one before a `..`, which the kernel follows first. */
char *absolute_path(const char *path);
/* FTHPO_HOME made absolute, or `fthpo` in the XDG state folder. */
char *home_path(void);
/* A program or file that ships with fthpo, such as "fthpo-runner" or "python": beside the running
 * program in a build folder, and under libexec once installed. */
char *shipped_path(const char *name);
/* A path as a user wrote it, which may start with ~ or be relative to `workdir`. */
char *user_path(const char *path, const char *workdir);

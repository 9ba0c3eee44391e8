#include <signal.h>

#include "tests/runner/suites.h"
#include "trial-runner/failure.h"

#define HEADER "Traceback (most recent call last):\n"
#define FRAME(file) "  File \"" file "\", line 3, in main\n    step()\n"

typedef struct {
    const char *input, *kind, *message;
    const char *in_traceback, *not_in_traceback;
} Expected;

static void assert_failure(const Json *failure, const Expected *expected) {
    ck_assert_str_eq(json_string(failure, "kind", "none"), expected->kind);
    const char *message = json_string(failure, "message", "");
    ck_assert_msg(g_str_has_prefix(message, expected->message), "%s", message);
    if (expected->in_traceback)
        assert_contains(json_string(failure, "traceback", ""), expected->in_traceback);
    if (expected->not_in_traceback)
        assert_lacks(json_string(failure, "traceback", ""), expected->not_in_traceback);
}

static const Expected COMMANDS[] = {
    {"seq 100; echo no such flag; exit 3", "exit", "exited with status 3: no such flag", "99\n100",
     "50\n"},
    {"no-such-program", "exit", "exited with status 127: ", "not found"},
    {"kill -TERM $$", "lost", "ended from outside"},
    {"exit 143", "lost", "ended from outside"},
    {"kill -SEGV $$", "crash", "killed by SIGSEGV"},
    {"sh -c 'kill -ABRT $$' && true", "crash", "killed by SIGABRT"},
    {"echo what: std::bad_alloc >&2; kill -ABRT $$", "out_of_memory", "killed by SIGABRT"},
    {"echo CUDA out of memory; exit 1", "out_of_memory", "exited with status 1"},
    {"printf 'a\\377\\000b'; exit 1", "exit", "exited with status 1: a��b"},
    {"printf '" HEADER FRAME("a.py") "KeyError: 1\\n'; exit 1", "exception", "KeyError: 1"},
};

START_TEST(an_ending_gets_its_kind) {
    MockDaemon *mock = mock_start();
    run_job(test_format("ulimit -c 0; %s", COMMANDS[_i].input), NULL);
    assert_failure(mock_failure(mock), &COMMANDS[_i]);
}
END_TEST

static const Expected STARTS[] = {
    {"{\"argv\": [\"no-such-program\"]}", "exit",
     "can't start no-such-program: No such file or directory; it is not on the PATH"},
    {"{\"argv\": [\"./lock\"]}", "exit",
     "can't start ./lock: Permission denied; make it executable"},
    {"{\"argv\": [\"A=1\", \"true\"]}", "exit",
     "can't start A=1: No such file or directory; a list of words runs with no shell"},
    {"{\"workdir\": \"gone\"}", "exit", "can't enter the workdir gone"},
};

START_TEST(a_command_that_cannot_start_says_why) {
    MockDaemon *mock = mock_start();
    run_job("true", STARTS[_i].input);
    assert_failure(mock_failure(mock), &STARTS[_i]);
}
END_TEST

// clang-format off
static const Expected ERRORS[] = {
    {" 10%|#|\r 20%|##|" HEADER FRAME("a.py") "TypeError: bad\n",
     "exception", "TypeError: bad", "a.py", "20%"},
    {HEADER FRAME("cause.py") "KeyError: 'x'\n\n"
     "The above exception was the direct cause of the following exception:\n\n"
     HEADER FRAME("a.py") "ValueError: no x\n",
     "exception", "ValueError: no x", "cause.py"},
    {HEADER FRAME("handled.py") "OSError: retrying\nwarning\n" HEADER FRAME("a.py") "KeyError: 2\n",
     "exception", "KeyError: 2", "a.py", "handled.py"},
    {HEADER FRAME("a.py") "TypeError: bad\n"
     "Exception ignored in: <function __del__>\n" HEADER FRAME("exit.py") "OSError: closed\n",
     "exception", "TypeError: bad", "a.py", "exit.py"},
    {HEADER FRAME("loader.py") "IndexError: Caught IndexError in DataLoader worker process 0.\n"
     "Original " HEADER FRAME("data.py") "IndexError: list index out of range\n",
     "exception", "IndexError: list index", "loader.py"},
    {"  File \"a.py\", line 1\n    x = (\n        ^\nSyntaxError: '(' was never closed\n",
     "exception", "SyntaxError: '('", "a.py"},
    {HEADER FRAME("a.py") "ImportError: \nThis needs sentencepiece.\n",
     "exception", "ImportError: This needs sentencepiece."},
    {"  + Exception Group " HEADER "  |   File \"a.py\", line 1\n  | ExceptionGroup: two (1)\n"
     "  +-+---- 1 ----\n    | " HEADER "    |   File \"b.py\", line 1\n    | KeyError: 1\n",
     "exception", "ExceptionGroup: two", "b.py"},
    {HEADER FRAME("a.py") "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB\n",
     "out_of_memory", "torch.OutOfMemoryError: CUDA"},
    {HEADER FRAME("a.py") "MemoryError\n", "out_of_memory", "MemoryError"},
    {HEADER FRAME("a.py") "ImportError: libgomp.so: cannot allocate memory in static TLS block\n",
     "exception", "ImportError: libgomp.so"},
    {"[rank1]: " HEADER "[rank0]: " HEADER "[rank1]:   File \"first.py\", line 1\n"
     "[rank0]:   File \"second.py\", line 1\n[rank1]: ValueError: first\n"
     "[rank0]: RuntimeError: Connection closed by peer\n",
     "exception", "ValueError: first", "first.py", "second.py"},
    {HEADER FRAME("a.py") "ValueError: real\n"
     HEADER FRAME("torchrun") "torch.distributed.elastic.errors.ChildFailedError: \n",
     "exception", "ValueError: real", "a.py", "torchrun"},
    {HEADER FRAME("a.py") "ValueError: real\n" HEADER FRAME("accelerate/commands/launch.py")
     "subprocess.CalledProcessError: Command 'a' returned non-zero exit status 1.\n",
     "exception", "ValueError: real"},
    {HEADER FRAME("accelerate/commands/launch.py")
     "subprocess.CalledProcessError: Command 'a' died with <Signals.SIGSEGV: 11>.\n",
     "crash", "killed by SIGSEGV"},
    {"Fatal Python error: Segmentation fault\n\nCurrent thread 0x7f (most recent call first):\n"
     "  File \"native.py\", line 3 in run\n\nExtension modules: torch._C\n"
     HEADER FRAME("torchrun") "torch.distributed.elastic.errors.ChildFailedError: \n"
     "[1]:\n  exitcode  : -15 (pid: 2)\nRoot Cause (first observed failure):\n[0]:\n"
     "  rank      : 1 (local_rank: 1)\n  exitcode  : -11 (pid: 3)\n",
     "crash", "killed by SIGSEGV", "native.py", "torchrun"},
};
// clang-format on

START_TEST(the_traceback_that_ended_python_is_found) {
    MockDaemon *mock = mock_start();
    write_text("errors", ERRORS[_i].input);
    run_job("cat errors >&2; echo goodbye; exit 1", NULL);
    assert_failure(mock_failure(mock), &ERRORS[_i]);
}
END_TEST

START_TEST(an_old_traceback_is_not_blamed) {
    MockDaemon *mock = mock_start();
    write_text("errors", HEADER FRAME("a.py") "OSError: handled\n");
    run_job("cat errors; seq 1000; exit 2", NULL);
    assert_failure(mock_failure(mock), &(Expected){NULL, "exit", "exited with status 2: 1000"});
}
END_TEST

START_TEST(sigkill_is_memory_only_when_the_kernel_has_killed) {
    g_autoptr(GString) nothing = g_string_new(NULL);
    g_autoptr(Json) by_kernel = failure_classify(&(Ending){SIGKILL, nothing, nothing, NULL, -1});
    g_autoptr(Json) by_user =
        failure_classify(&(Ending){SIGKILL, nothing, nothing, NULL, G_MAXINT});
    assert_failure(by_kernel, &(Expected){NULL, "out_of_memory", "the machine ran out"});
    assert_failure(by_user, &(Expected){NULL, "crash", "killed by SIGKILL"});
}
END_TEST

void add_failure_tests(Suite *suite) {
    TCase *tests = test_case(suite, "failures");
    tcase_add_loop_test(tests, an_ending_gets_its_kind, 0, G_N_ELEMENTS(COMMANDS));
    tcase_add_loop_test(tests, a_command_that_cannot_start_says_why, 0, G_N_ELEMENTS(STARTS));
    tcase_add_loop_test(tests, the_traceback_that_ended_python_is_found, 0, G_N_ELEMENTS(ERRORS));
    tcase_add_test(tests, an_old_traceback_is_not_blamed);
    tcase_add_test(tests, sigkill_is_memory_only_when_the_kernel_has_killed);
}

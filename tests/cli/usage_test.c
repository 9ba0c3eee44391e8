/* What needs no daemon: help, mistakes, completions and the man page. */
#include "tests/support/support.h"

static char **command_names(void) {
    const char *names = run_ok("fthpo --help | sed -n '/^Examples/q; s/^  \\([a-z]*\\) .*/\\1/p'");
    return test_keep(g_strsplit(g_strchomp((char *)names), "\n", -1), (GDestroyNotify)g_strfreev);
}

START_TEST(every_command_has_help_with_an_example_and_a_man_section) {
    const char *manual = run_ok("fthpo help --man");
    ck_assert_uint_ge(g_strv_length(command_names()), 19);
    for (char **name = command_names(); *name; name++) {
        const char *help = run_ok("fthpo %s --help", *name);
        ck_assert_str_eq(help, run_ok("fthpo help %s", *name));
        assert_contains(strstr(help, "Examples"), test_format("fthpo %s", *name));
        assert_contains(manual, test_format(".SS fthpo %s", *name));
    }
    ck_assert_str_eq(run_ok("fthpo --version"), "fthpo " FTHPO_VERSION "\n");
}
END_TEST

static const char *const mistakes[][2] = {
    {"statsu", "did you mean status?"},
    {"xyzzy", "`fthpo --help` lists them"},
    {"list", "did you mean status?"},
    {"stop", "did you mean cancel?"},
    {"--json status", "options go after the command"},
    {"run train.py", "train.py is a script, not a spec"},
    {"run --objective loss python train.py", "your own command goes after --"},
    {"run spec.yaml --epochs 3", "--set KEY=VALUE changes any key"},
    {"spec.yaml", "did you mean `fthpo run spec.yaml`?"},
    {"status --wtach", "did you mean --watch?"},
    {"status a b", "unexpected 'b'"},
    {"status --top 0", "--top takes a whole number above 0"},
    {"status --json=1", "--json takes no value"},
    {"show", "show needs TRIAL"},
    {"show nli", "'nli' is not a trial"},
    {"rm", "rm needs SEARCH"},
    {"cancel ''", "an argument is empty"},
    {"export --format xml", "--format takes csv|json|html, not 'xml'"},
    {"export --output", "--output needs a value"},
    {"run", "needs a spec file"},
    {"run absent.yaml", "absent.yaml: No such file"},
    {"run .", "Is a directory"},
    {"run train.csv", "`fthpo init train.csv` writes a spec"},
    {"run /dev/zero", "too large for a spec"},
    {"run utf16.yaml", "save the spec as UTF-8"},
    {"run spec.yaml --set trials", "--set takes KEY=VALUE"},
    {"run spec.yaml --model m", "--model is for a search with no spec file"},
    {"run --model m --text t", "--train is missing"},
    {"run --objective loss -- true", "needs --space, --objective and the command"},
    {"run --space lr --objective loss -- true", "--space takes NAME=RANGE"},
    {"completion fish", "takes bash or zsh"},
    {"\"$(printf 'a\\033]0;title\\007')\"", "a\\x1b]0;title\\x07"},
};

START_TEST(a_mistake_exits_2_with_the_way_out_and_starts_nothing) {
    write_text("spec.yaml", "trials: 1\n");
    run_ok("printf '\\377\\376t\\0' >utf16.yaml");
    Ran ran = run_shell("fthpo %s", mistakes[_i][0]);
    ck_assert_int_eq(ran.status, 2);
    assert_contains(ran.err, mistakes[_i][1]);
    ck_assert_str_eq(ran.out, "");
    ck_assert_int_ne(run_shell("test -e \"$FTHPO_HOME/lock\"").status, 0);
}
END_TEST

START_TEST(output_that_cannot_be_written_is_a_failure) {
    Ran ran = run_shell("fthpo --help >/dev/full");
    ck_assert_int_eq(ran.status, 1);
    assert_contains(ran.err, "No space left");
}
END_TEST

static const char *bash_offers(const char *words) {
    return run_ok("bash -c 'source <(fthpo completion bash); COMP_WORDS=(fthpo %s); "
                  "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _fthpo; echo \"${COMPREPLY[*]}\"'",
                  words);
}

START_TEST(bash_completes_commands_options_choices_and_searches) {
    run_ok("mkdir -p \"$FTHPO_HOME/searches/nli\" \"$FTHPO_HOME/searches/other\"");
    ck_assert_str_eq(bash_offers("re"), "rerun resume\n");
    ck_assert_str_eq(bash_offers("status --w"), "--watch\n");
    ck_assert_str_eq(bash_offers("export --format h"), "html\n");
    ck_assert_str_eq(bash_offers("best n"), "nli\n");
}
END_TEST

START_TEST(zsh_loads_its_script) {
    if (has_program("zsh"))
        ck_assert_str_eq(run_ok("zsh -fc 'autoload compinit; compinit -uD; "
                                "source <(fthpo completion zsh); echo $_comps[fthpo]'"),
                         "_fthpo\n");
}
END_TEST

START_TEST(the_man_page_formats_without_a_warning) {
    if (!has_program("groff"))
        return;
    Ran ran = run_shell("fthpo help --man | groff -man -ww -Tascii -P-cbou");
    ck_assert_str_eq(ran.err, "");
    assert_contains(ran.out, "--space 'lr=loguniform(1e-6,1e-4)'");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("usage");
    TCase *usage = test_case(suite, "usage");
    tcase_add_test(usage, every_command_has_help_with_an_example_and_a_man_section);
    tcase_add_loop_test(usage, a_mistake_exits_2_with_the_way_out_and_starts_nothing, 0,
                        G_N_ELEMENTS(mistakes));
    tcase_add_test(usage, output_that_cannot_be_written_is_a_failure);
    tcase_add_test(usage, bash_completes_commands_options_choices_and_searches);
    tcase_add_test(usage, zsh_loads_its_script);
    tcase_add_test(usage, the_man_page_formats_without_a_warning);
    return suite;
}

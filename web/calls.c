/* The calls that change something, which go to the scheduler and are answered after the commit. */
#include <math.h>
#include <string.h>

#include "search/plan.h"
#include "storage/stored.h"
#include "web/exchange.h"

static void respond_member(Exchange *exchange, const char *key, const char *text) {
    g_autoptr(Json) body = json_object();
    json_set_string(body, key, text);
    respond_json(exchange, 200, body);
}

/* As opposed to an attempt that runs, or was lost. A queued trial awaits a retry or a resumption.
 */
static bool was_ended_in_good_order(const TrialRecord *trial) {
    if (trial->state == TRIAL_QUEUED)
        return trial->verdict == VERDICT_PAUSE;
    return trial->state != TRIAL_RUNNING &&
           !g_str_equal(json_string(trial->failure, "kind", ""), "lost");
}

/* An external trial ends with its `stop`, `pause` or finish, and the scheduler then forgets it.
 * What its client repeats after that is answered from the database. */
static bool answer_repeat(Exchange *exchange) {
    Store *store = exchange->api->setup.store;
    Error error;
    g_autoptr(SearchRecord) search = stored_search(store, exchange->search, &error);
    g_autoptr(TrialRecord) trial =
        search ? stored_trial(store, search->id, exchange->trial, &error) : NULL;
    if (search && !trial && error.kind == ERROR_NOT_FOUND) {
        respond_error(exchange, &error);
        return true;
    }
    if (!trial || trial->attempt != json_int(exchange->body, "attempt", -1) ||
        !was_ended_in_good_order(trial))
        return false;
    if (exchange->call.kind == CALL_FINISH)
        return get_trial(exchange, &error);
    g_autofree char *action =
        trial->state == TRIAL_CANCELLED
            ? g_strdup("stop")
            : stored_action(store, trial, json_number(exchange->body, "epoch", NAN), &error);
    if (action)
        respond_member(exchange, "action", action);
    return action != NULL;
}

static void respond_to_ask(Exchange *exchange, const Json *answer) {
    if (json_get(answer, ASK_OVER))
        respond_text(exchange, 204, "application/json", g_string_new(NULL), NULL);
    else if (json_get(answer, ASK_LATER))
        respond_text(exchange, 202, "application/json", g_string_new("{}\n"),
                     (const char *const[]){"Retry-After", "1"});
    else
        respond_json(exchange, 200, answer);
}

static bool respond_to(Exchange *exchange, const Json *answer, Error *error) {
    CallKind kind = exchange->call.kind;
    if (kind == CALL_PAUSE || kind == CALL_RESUME || kind == CALL_CANCEL)
        return respond_search(exchange, error);
    if (kind == CALL_FINISH && exchange->bearer == BEARER_OWNER)
        return get_trial(exchange, error);
    if (kind == CALL_ASK)
        respond_to_ask(exchange, answer);
    else
        respond_json(exchange, kind == CALL_SUBMIT ? 201 : 200, answer);
    return true;
}

static void on_done(Call *call, const Json *answer, const Error *refusal) {
    Exchange *exchange = call->context;
    Error error;
    bool may_repeat = exchange->bearer == BEARER_OWNER &&
                      (call->kind == CALL_REPORT || call->kind == CALL_FINISH);
    if (refusal && refusal->kind == ERROR_CONFLICT && may_repeat && answer_repeat(exchange))
        return;
    if (refusal || !respond_to(exchange, answer, &error))
        respond_error(exchange, refusal ? refusal : &error);
}

static void send_call(Exchange *exchange) {
    const Service *service = &exchange->api->setup.service;
    Call *call = &exchange->call;
    call->search = exchange->search;
    call->trial = exchange->trial;
    call->runner_of = exchange->bearer == BEARER_RUNNER ? exchange->runner.search : 0;
    call->body = exchange->body;
    call->done = on_done;
    call->context = exchange;
    service->call(service->context, call);
}

bool post_call(Exchange *exchange, Error *error) {
    const GString *text = http_body(exchange->request);
    exchange->body =
        text->len > 0 ? json_parse(text->str, (gssize)text->len, error) : json_object();
    if (!exchange->body)
        return error_prefix(error, "the body");
    if (!cJSON_IsObject(exchange->body))
        return error_set(error, ERROR_INPUT, "the body must be a JSON object");
    if (exchange->bearer == BEARER_RUNNER &&
        json_int(exchange->body, "attempt", -1) != exchange->runner.attempt)
        return error_set(error, ERROR_CONFLICT, "this token belongs to another attempt");
    send_call(exchange);
    return true;
}

/* What a login would have; the rest of the daemon's environment is not the submitter's business. */
static Json *plain_environment(void) {
    static const char *const kept[] = {"PATH",
                                       "HOME",
                                       "LANG",
                                       "USER",
                                       "TMPDIR",
                                       "XDG_CACHE_HOME",
                                       "LD_LIBRARY_PATH",
                                       "CUDA_VISIBLE_DEVICES",
                                       "SSL_CERT_FILE",
                                       "CURL_CA_BUNDLE",
                                       NULL};
    g_auto(GStrv) names = g_listenv();
    Json *env = json_object();
    for (char **name = names; *name; name++)
        if (g_strv_contains(kept, *name) || g_str_has_prefix(*name, "HF_"))
            json_set_string(env, *name, g_getenv(*name));
    return env;
}

static Spec *read_spec(const GString *text, Error *error) {
    g_autoptr(Json) wrapper = json_parse(text->str, (gssize)text->len, error);
    g_autoptr(Json) defaults = json_object();
    SpecSource source = {.text = text->str, .length = (gssize)text->len, .defaults = defaults};
    json_set_string(defaults, "workdir", g_get_home_dir());
    json_add(defaults, "env", plain_environment());
    if (json_string(wrapper, "spec_text", NULL)) {
        json_merge(defaults, json_get(wrapper, "defaults"));
        source = (SpecSource){json_string(wrapper, "spec_text", NULL), -1,
                              json_string(wrapper, "spec_file", NULL), defaults,
                              json_get(wrapper, "set")};
    }
    return spec_parse(&source, error);
}

bool post_spec(Exchange *exchange, Error *error) {
    Call *call = &exchange->call;
    Spec *spec = call->spec = read_spec(http_body(exchange->request), error);
    if (!spec)
        return false;
    if (spec->kind != SPEC_EXTERNAL &&
        !(spec->workdir && g_file_test(spec->workdir, G_FILE_TEST_IS_DIR)))
        return error_in_field(
            error, "workdir",
            "workdir: %s is not a folder on the daemon's machine; set it to one that is",
            spec->workdir ? spec->workdir : "null");
    if (spec->start_search) {
        call->prior = stored_best_params(exchange->api->setup.store, spec->start_search, error);
        if (!call->prior)
            return error_in_field(error, "start_from", "start_from: %s", error->message);
    }
    send_call(exchange);
    return true;
}

bool post_login(Exchange *exchange, G_GNUC_UNUSED Error *error) {
    respond_member(exchange, "token", exchange->api->login);
    return true;
}

bool post_shutdown(Exchange *exchange, G_GNUC_UNUSED Error *error) {
    const Service *service = &exchange->api->setup.service;
    service->shut_down(service->context);
    respond_member(exchange, "state", "stopping");
    return true;
}

#include "trial-runner/finetune/hub/snapshot.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "common/files.h"
#include "trial-runner/finetune/hub/blob.h"
#include "trial-runner/finetune/hub/model_files.h"

enum { COMMIT_DIGITS = 40 };

struct Snapshot {
    HubConnection *connection;
    const char *repository;
    char *root, *locks, *commit, *folder;
    bool is_served; /* the Hub has answered for a file of this commit */
};

static bool refuse(const Snapshot *snapshot, const HubReply *reply, Error *error) {
    if (g_str_equal(reply->error_code, "GatedRepo"))
        return error_in_field(error, "model",
                              "%s is gated; accept its terms on its Hub page, then set HF_TOKEN or "
                              "run `hf auth login`",
                              snapshot->repository);
    if (g_str_equal(reply->error_code, "RevisionNotFound"))
        return error_in_field(
            error, "model",
            "%s has no such revision; check what follows the @, or delete %s/refs "
            "to take the newest",
            snapshot->repository, snapshot->root);
    if (g_str_equal(reply->error_code, "EntryNotFound"))
        return error_in_field(error, "model", "%s has no config.json; name a Transformers model",
                              snapshot->repository);
    return error_in_field(
        error, "model",
        "%s is not a folder, and the Hub has no such model or refuses it (%ld); "
        "check the spelling, and HF_TOKEN if the model is private or the token has expired",
        snapshot->repository, reply->status);
}

/* The commit and the ETag become names in the cache. */
static bool accept_head(Snapshot *snapshot, const HubReply *reply, Error *error) {
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_";
    if (reply->status >= 400)
        return refuse(snapshot, reply, error);
    snapshot->is_served = is_hex_digest(reply->commit, COMMIT_DIGITS) && reply->etag[0] &&
                          strspn(reply->etag, plain) == strlen(reply->etag);
    return snapshot->is_served ||
           hub_unreachable(snapshot->connection, "something else answered in its place", error);
}

static char *url_path_of(const Snapshot *snapshot, const char *revision, const char *file) {
    g_autofree char *escaped_revision = g_uri_escape_string(revision, NULL, false);
    g_autofree char *escaped_file = g_uri_escape_string(file, NULL, false);
    return g_strdup_printf("/%s/resolve/%s/%s", snapshot->repository, escaped_revision,
                           escaped_file);
}

/* Several users may share a cache, so the umask alone decides who reads it. */
static bool make_parent(const char *path, Error *error) {
    g_autofree char *parent = g_path_get_dirname(path);
    return g_mkdir_with_parents(parent, 0777) == 0 ||
           error_from_errno(error, "set HF_HOME to a folder that you can write to: can't make %s",
                            parent);
}

static bool write_note(const char *path, const char *text, Error *error) {
    return make_parent(path, error) && file_write(path, text, strlen(text), 0666, error);
}

static char *find_commit(Snapshot *snapshot, const char *revision, Error *error) {
    g_autofree char *ref = g_build_filename(snapshot->root, "refs", revision, NULL);
    g_autofree char *url_path = url_path_of(snapshot, revision, "config.json");
    g_autofree char *known = NULL;
    HubReply reply;
    if (is_hex_digest(revision, COMMIT_DIGITS))
        return g_strdup(revision);
    if (g_file_get_contents(ref, &known, NULL, NULL) &&
        is_hex_digest(g_strstrip(known), COMMIT_DIGITS))
        return g_steal_pointer(&known);
    bool found = hub_head(snapshot->connection, url_path, &reply, error) &&
                 accept_head(snapshot, &reply, error) && write_note(ref, reply.commit, error);
    return found ? g_strdup(reply.commit) : NULL;
}

Snapshot *snapshot_open(HubConnection *connection, const char *cache, const char *repository,
                        const char *revision, Error *error) {
    g_autoptr(GString) name = g_string_new(repository);
    g_string_replace(g_string_prepend(name, "models/"), "/", "--", 0);
    g_autoptr(Snapshot) snapshot = g_new(Snapshot, 1);
    *snapshot = (Snapshot){connection, repository, g_build_filename(cache, name->str, NULL),
                           g_build_filename(cache, ".locks", name->str, NULL)};
    snapshot->commit = find_commit(snapshot, revision, error);
    if (!snapshot->commit)
        return NULL;
    snapshot->folder = g_build_filename(snapshot->root, "snapshots", snapshot->commit, NULL);
    return g_steal_pointer(&snapshot);
}

void snapshot_free(Snapshot *snapshot) {
    g_free(snapshot->root);
    g_free(snapshot->locks);
    g_free(snapshot->commit);
    g_free(snapshot->folder);
    g_free(snapshot);
}

const char *snapshot_folder(const Snapshot *snapshot) {
    return snapshot->folder;
}

static bool tree_lacks(const Snapshot *snapshot, const char *file) {
    g_autofree char *path = g_strdup_printf("%s/trees/%s.json", snapshot->root, snapshot->commit);
    g_autoptr(Json) tree = json_read_file(path, &(Error){0});
    const Json *files = json_get(tree, "files");
    return cJSON_IsObject(files) && !json_get(files, file);
}

static bool link_blob(const Snapshot *snapshot, const char *file, const char *etag, Error *error) {
    g_autofree char *path = g_build_filename(snapshot->folder, file, NULL);
    g_autofree char *target = g_build_filename("../../blobs", etag, NULL);
    if (!make_parent(path, error))
        return false;
    /* Another process may have linked it since, or a link to a deleted blob may be in the way. */
    if (!model_has_file(snapshot->folder, file))
        unlink(path);
    return symlink(target, path) == 0 || errno == EEXIST ||
           error_from_errno(error, "can't link %s", path);
}

static bool download(const Snapshot *snapshot, const char *url_path, const HubReply *head,
                     Error *error) {
    g_autofree char *path = g_build_filename(snapshot->root, "blobs", head->etag, NULL);
    g_autofree char *lock_path = g_strdup_printf("%s/%s.lock", snapshot->locks, head->etag);
    return make_parent(path, error) && make_parent(lock_path, error) &&
           blob_download(snapshot->connection, &(Blob){url_path, head, path, lock_path}, error);
}

bool snapshot_fetch(Snapshot *snapshot, const char *file, Error *error) {
    g_autofree char *url_path = url_path_of(snapshot, snapshot->commit, file);
    g_autofree char *absence =
        g_build_filename(snapshot->root, ".no_exist", snapshot->commit, file, NULL);
    HubReply head;
    if (model_has_file(snapshot->folder, file) || g_file_test(absence, G_FILE_TEST_EXISTS) ||
        tree_lacks(snapshot, file))
        return true;
    if (!hub_head(snapshot->connection, url_path, &head, error))
        return false;
    if (head.status == 404 && g_str_equal(head.error_code, "EntryNotFound"))
        return write_note(absence, "", error);
    /* A mirror may give no code, and then it could be the commit that it lacks. */
    if (head.status == 404 && !head.error_code[0])
        return !snapshot->is_served || write_note(absence, "", error);
    return accept_head(snapshot, &head, error) && download(snapshot, url_path, &head, error) &&
           link_blob(snapshot, file, head.etag, error);
}

/* A folder that appears whole or not at all. */
#include "package.h"

#include "perfdeck/base/files.h"

#include <stdio.h>
#include <sys/stat.h>

struct draft {
    char *target;
    char *folder;
    /* An existing folder may be a shell's working directory or a mount, so it is filled and not
     * replaced. */
    bool target_exists;
    GHashTable *paths; /* by name */
};

static bool make_parent(const char *path, GError **err)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return g_mkdir_with_parents(parent, ACCESSPERMS) == 0 || fail_errno(err, "creating %s", parent);
}

draft *draft_new(const char *target, GError **err)
{
    bool exists = g_file_test(target, G_FILE_TEST_IS_DIR);
    g_autofree char *parent = g_path_get_dirname(target);
    g_autofree char *folder = g_build_filename(exists ? target : parent, ".perfdeck-XXXXXX", NULL);
    if (!make_parent(folder, err))
        return NULL;
    if (!g_mkdtemp_full(folder, ACCESSPERMS)) {
        fail_errno(err, "writing in %s", exists ? target : parent);
        return NULL;
    }
    draft *d = g_new(draft, 1);
    *d = (draft){g_strdup(target), g_steal_pointer(&folder), exists,
                 g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return d;
}

void draft_free(draft *d)
{
    remove_tree(d->folder);
    g_free(d->target);
    g_free(d->folder);
    g_hash_table_unref(d->paths);
    g_free(d);
}

const char *draft_path(draft *d, const char *name)
{
    char *path = g_build_filename(d->folder, name, NULL);
    g_hash_table_insert(d->paths, g_strdup(name), path);
    return path;
}

bool draft_write(draft *d, const char *name, const GString *contents, GError **err)
{
    const char *path = draft_path(d, name);
    return make_parent(path, err) &&
           g_file_set_contents(path, contents->str, (gssize)contents->len, err);
}

bool draft_copy(draft *d, const char *name, const char *from, GError **err)
{
    g_autofree char *bytes = NULL;
    gsize size;
    return g_file_get_contents(from, &bytes, &size, err) &&
           draft_write(d, name, &(GString){bytes, size}, err);
}

bool draft_publish(draft *d, GError **err)
{
    if (!d->target_exists)
        return rename(d->folder, d->target) == 0 || fail_errno(err, "creating %s", d->target);
    GHashTableIter files;
    void *name;
    void *path;
    g_hash_table_iter_init(&files, d->paths);
    while (g_hash_table_iter_next(&files, &name, &path)) {
        g_autofree char *destination = g_build_filename(d->target, name, NULL);
        if (!make_parent(destination, err))
            return false;
        if (rename(path, destination) != 0)
            return fail_errno(err, "writing %s", destination);
    }
    return true;
}

/* Tells the folder index what files are, from their first bytes. */
#include "tasks.h"

#include "perfdeck/import/import.h"

/* An archive that shows no report this early is passed over, not read whole. */
#define MEMBERS_TRIED 200
#define MEMBER_BYTES_SKIPPED (64 * 1000 * 1000)

typedef struct inspection {
    json_t *verdict;
    int member_count;
    int64_t skipped_bytes;
} inspection;

json_t *classify_job(const GPtrArray *paths)
{
    json_t *listed = json_array();
    for (unsigned i = 0; i < paths->len; i++)
        json_array_append_new(listed, path_to_json(paths->pdata[i]));
    return json_pack("{s:s, s:o}", "task", "classify", "paths", listed);
}

/* Ranks' file names often differ only by process and time, so their headers must tell. */
static json_t *distributed_number(text head, const char *key)
{
    const char *start = text_find(head, "\"distributedInfo\"");
    const char *found = start ? text_find(text_between(start, head.data + head.size), key) : NULL;
    if (!found)
        return NULL;
    text rest = text_after(text_between(found, head.data + head.size), strlen(key));
    text colon, member, value;
    int64_t number;
    bool read = text_next_part(&rest, ':', &colon) && text_next_part(&rest, ',', &member) &&
                text_next_part(&member, '}', &value) && text_to_int(value, &number);
    return read ? json_integer(number) : NULL;
}

static json_t *verdict_on_file(input_file *in, const importer *chosen)
{
    if (!chosen && input_head(in).size == 0 && input_at_end(in) && input_damage(in))
        return json_pack("{s:o}", "problem", json_text(input_damage(in)));
    if (!chosen)
        return json_object();
    return json_pack("{s:s, s:s?, s:b, s:o*, s:o*}", "format", chosen->name, "kind", chosen->kind,
                     "companion", chosen->companion, "rank",
                     distributed_number(input_head(in), "\"rank\""), "world_size",
                     distributed_number(input_head(in), "\"world_size\""));
}

static bool inspect(input_file *in, void *context, GError **err)
{
    inspection *seen = context;
    const importer *chosen = importer_for(input_head(in), input_name(in));
    if (!input_is_member(in)) {
        seen->verdict = verdict_on_file(in, chosen);
        return true;
    }
    seen->skipped_bytes += CLAMP(input_size_bytes(in), 0, MEMBER_BYTES_SKIPPED);
    if (chosen && !chosen->companion)
        seen->verdict = json_pack("{s:s, s:s}", "format", "archive", "kind", "archive");
    else if (++seen->member_count >= MEMBERS_TRIED || seen->skipped_bytes >= MEMBER_BYTES_SKIPPED)
        seen->verdict = json_object();
    return !seen->verdict || fail(err, ERROR_CONFLICT, "seen enough");
}

static json_t *classify_file(const char *path, const settings *s)
{
    inspection seen = {0};
    int64_t produced = 0;
    g_autoptr(GError) error = NULL;
    input_walk(&(input_source){path}, s, &produced, inspect, &seen, &error);
    if (seen.verdict)
        return seen.verdict;
    return error ? json_pack("{s:o}", "problem", json_text(error->message)) : json_object();
}

json_t *classify_task(const json_t *job, const settings *s, G_GNUC_UNUSED GError **err)
{
    json_t *verdicts = json_array();
    size_t i;
    json_t *listed;
    json_array_foreach (json_object_get(job, "paths"), i, listed) {
        g_autofree char *path = path_from_json(listed);
        json_array_append_new(verdicts, classify_file(path, s));
    }
    return verdicts;
}

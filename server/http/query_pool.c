/* Runs the handlers that take real work in a few threads, so that they cannot crowd out the rest,
 * and remembers the replies that cannot change. */
#include "http_private.h"

#include "perfdeck/query/lru.h"

#define FEWEST_THREADS 4
#define ANALYSIS_CACHE_BYTES (16 * 1024 * 1024)
#define LOOKUP_CACHE_BYTES (2 * 1024 * 1024)
#define LEAST_ENTRY_BYTES (32 * 1024) /* bounds the number of small replies */

struct query_pool {
    GThreadPool *threads;
    lru *analyses;
    lru *lookups; /* apart, because every write outdates them all */
};

/* Counted: the connection gives up at the deadline, while the handler runs on and fills the cache.
 */
typedef struct query {
    request *req;
    char *cache_key; /* or NULL */
    int64_t deadline_us;
    GAsyncQueue *reply;
} query;

static void query_clear(void *pointer)
{
    query *q = pointer;
    request_unref(q->req);
    g_free(q->cache_key);
    g_async_queue_unref(q->reply);
}

static response *call_handler(request *req)
{
    g_autoptr(GError) error = NULL;
    response *res = req->route->handler(req, &error);
    if (!res && !error)
        fail(&error, ERROR_SYSTEM, "%s gave no answer", req->route->path);
    return res ? res : respond_error(error);
}

static response *cached_reply(lru *cache, const char *key)
{
    return key ? lru_get(cache, key) : NULL;
}

/* `key` is NULL for a reply that must not be kept. */
static response *answer_through(lru *cache, const char *key, request *req)
{
    response *res = cached_reply(cache, key);
    if (res)
        return res;
    res = call_handler(req);
    if (key && res->status == MHD_HTTP_OK && res->bytes)
        lru_put(cache, key, res, MAX(res->size_bytes + strlen(key), LEAST_ENTRY_BYTES));
    return res;
}

/* It looks in the cache again, as an equal request may have been ahead in the queue. */
static void run_query(void *item, void *context)
{
    query *q = item;
    const query_pool *pool = context;
    if (g_get_monotonic_time() < q->deadline_us)
        g_async_queue_push(q->reply, answer_through(pool->analyses, q->cache_key, q->req));
    g_atomic_rc_box_release_full(q, query_clear);
}

static lru *reply_cache_new(size_t capacity_bytes)
{
    return lru_new(capacity_bytes, g_atomic_rc_box_acquire, (GDestroyNotify)response_free);
}

query_pool *query_pool_new(void)
{
    query_pool *pool = g_new(query_pool, 1);
    pool->analyses = reply_cache_new(ANALYSIS_CACHE_BYTES);
    pool->lookups = reply_cache_new(LOOKUP_CACHE_BYTES);
    pool->threads = g_thread_pool_new(
        run_query, pool, MAX(FEWEST_THREADS, (int)g_get_num_processors()), false, NULL);
    return pool;
}

void query_pool_free(query_pool *pool)
{
    g_thread_pool_free(pool->threads, false, true);
    lru_free(pool->analyses);
    lru_free(pool->lookups);
    g_free(pool);
}

/* Names the state of what the reply follows from; NULL when it cannot be named. */
static char *version_of_source(const request *req)
{
    library *lib = request_library(req);
    if (req->route->work == WORK_CACHED)
        return library_model_version(lib, request_path_value(req, "id"));
    uint64_t generation = store_generation(library_store(lib));
    if (req->route->work != WORK_LOOKUP || generation % 2 == 1)
        return NULL;
    return g_strdup_printf("%" G_GUINT64_FORMAT, generation);
}

static char *cache_key_of(const request *req)
{
    g_autofree char *version = version_of_source(req);
    if (!version)
        return NULL;
    GString *key = g_string_new(NULL);
    g_string_printf(key, "%s %s%s", version, req->base_url, req->path);
    for (size_t i = 0; i < params_count(req->query); i++) {
        g_string_append_uri_escaped(g_string_append_c(key, ' '), params_name_at(req->query, i),
                                    NULL, true);
        g_string_append_uri_escaped(g_string_append_c(key, '='), params_value_at(req->query, i),
                                    NULL, true);
    }
    return g_string_free(key, false);
}

static response *refuse_late(int64_t timeout_s)
{
    g_autoptr(GError) error = NULL;
    fail(&error, ERROR_BUSY,
         "there was no answer within %" G_GINT64_FORMAT
         " s (--query-timeout); try again, or ask for a narrower scope",
         timeout_s);
    return respond_error(error);
}

response *query_pool_answer(query_pool *pool, request *req)
{
    g_autofree char *key = cache_key_of(req);
    if (req->route->work == WORK_QUICK || req->route->work == WORK_LOOKUP)
        return answer_through(pool->lookups, key, req);
    response *res = cached_reply(pool->analyses, key);
    if (res)
        return res;
    int64_t timeout_s = req->server->options.query_timeout_s;
    int64_t timeout_us = timeout_s * G_TIME_SPAN_SECOND;
    query *q = g_atomic_rc_box_new(query);
    *q = (query){g_atomic_rc_box_acquire(req), g_steal_pointer(&key),
                 g_get_monotonic_time() + timeout_us,
                 g_async_queue_new_full((GDestroyNotify)response_free)};
    g_thread_pool_push(pool->threads, g_atomic_rc_box_acquire(q), NULL);
    res = g_async_queue_timeout_pop(q->reply, timeout_us);
    g_atomic_rc_box_release_full(q, query_clear);
    return res ? res : refuse_late(timeout_s);
}

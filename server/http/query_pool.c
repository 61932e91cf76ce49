/* Runs the handlers that take real work in a few threads, so that they cannot crowd out the rest,
 * and remembers the replies that cannot change. */
#include "http_private.h"

#include "perfdeck/query/lru.h"

#define FEWEST_THREADS 4
#define CACHE_BYTES (16 * 1024 * 1024)
#define CACHED_REPLIES 512

struct query_pool {
    GThreadPool *threads;
    lru *replies;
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

static response *cached_reply(query_pool *pool, const char *key)
{
    return key ? lru_get(pool->replies, key) : NULL;
}

static response *work_out(query_pool *pool, const query *q)
{
    /* An equal request may have been ahead in the queue. */
    response *res = cached_reply(pool, q->cache_key);
    if (res)
        return res;
    res = call_handler(q->req);
    if (q->cache_key && res->status == MHD_HTTP_OK && res->bytes)
        lru_put(pool->replies, q->cache_key, res,
                MAX(res->size_bytes + strlen(q->cache_key), CACHE_BYTES / CACHED_REPLIES));
    return res;
}

static void run_query(void *item, void *pool)
{
    query *q = item;
    if (g_get_monotonic_time() < q->deadline_us)
        g_async_queue_push(q->reply, work_out(pool, q));
    g_atomic_rc_box_release_full(q, query_clear);
}

query_pool *query_pool_new(void)
{
    query_pool *pool = g_new(query_pool, 1);
    pool->replies = lru_new(CACHE_BYTES, g_atomic_rc_box_acquire, (GDestroyNotify)response_free);
    pool->threads = g_thread_pool_new(
        run_query, pool, MAX(FEWEST_THREADS, (int)g_get_num_processors()), false, NULL);
    return pool;
}

void query_pool_free(query_pool *pool)
{
    g_thread_pool_free(pool->threads, false, true);
    lru_free(pool->replies);
    g_free(pool);
}

static char *cache_key_of(const request *req)
{
    if (req->route->work != WORK_CACHED)
        return NULL;
    g_autofree char *version =
        library_model_version(request_library(req), request_path_value(req, "id"));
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
    if (req->route->work == WORK_QUICK)
        return call_handler(req);
    g_autofree char *key = cache_key_of(req);
    response *res = cached_reply(pool, key);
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

/* Deadlines for clients. A body must keep up a low average rate, and never stall for the timeout.
 */
#include "connection.h"

#include "perfdeck/base/lock.h"

#include <sys/socket.h>

#define SLOWEST_BYTES_PER_S 1000
#define CHECK_INTERVAL_US (G_TIME_SPAN_SECOND / 2)

struct watchdog {
    int64_t timeout_us;
    response *refusal;
    GThread *thread;
    GMutex lock; /* guards what follows, and every watch */
    GCond changed;
    GQueue watches;
    bool stopping;
};

struct watch {
    GList link;
    watchdog *dog;
    int socket;
    int64_t deadline_us;
    int64_t paused_us; /* when the clock stopped, or 0 */
    bool owes_answer;
    bool expired;
};

static void end_late_connections(watchdog *dog)
{
    int64_t now_us = g_get_monotonic_time();
    for (GList *link = dog->watches.head; link; link = link->next) {
        watch *w = link->data;
        if (w->expired || w->paused_us || now_us < w->deadline_us)
            continue;
        w->expired = true;
        if (w->owes_answer)
            send_response_early(w->socket, dog->refusal);
        shutdown(w->socket, SHUT_RDWR);
    }
}

static void *keep_watch(void *context)
{
    watchdog *dog = context;
    HOLD(&dog->lock);
    while (!dog->stopping) {
        end_late_connections(dog);
        g_cond_wait_until(&dog->changed, &dog->lock, g_get_monotonic_time() + CHECK_INTERVAL_US);
    }
    return NULL;
}

watchdog *watchdog_new(int64_t timeout_s)
{
    watchdog *dog = g_new0(watchdog, 1);
    dog->timeout_us = timeout_s * G_TIME_SPAN_SECOND;
    dog->refusal = respond_failure(MHD_HTTP_REQUEST_TIMEOUT, "timeout",
                                   "the request stalled, or came at under %d bytes a second, for "
                                   "%" G_GINT64_FORMAT " s (--client-timeout); send it again",
                                   SLOWEST_BYTES_PER_S, timeout_s);
    g_mutex_init(&dog->lock);
    g_cond_init(&dog->changed);
    dog->thread = g_thread_new("watchdog", keep_watch, dog);
    return dog;
}

void watchdog_free(watchdog *dog)
{
    g_mutex_lock(&dog->lock);
    dog->stopping = true;
    g_cond_signal(&dog->changed);
    g_mutex_unlock(&dog->lock);
    g_thread_join(dog->thread);
    g_mutex_clear(&dog->lock);
    g_cond_clear(&dog->changed);
    response_free(dog->refusal);
    g_free(dog);
}

watch *watch_new(watchdog *dog, int socket)
{
    watch *w = g_new(watch, 1);
    *w = (watch){{w}, dog, socket, g_get_monotonic_time() + dog->timeout_us, .owes_answer = true};
    HOLD(&dog->lock);
    g_queue_push_tail_link(&dog->watches, &w->link);
    return w;
}

void watch_free(watch *w)
{
    HOLD(&w->dog->lock);
    g_queue_unlink(&w->dog->watches, &w->link);
    g_free(w);
}

void watch_pause(watch *w)
{
    HOLD(&w->dog->lock);
    w->paused_us = g_get_monotonic_time();
}

void watch_resume(watch *w, size_t received_bytes)
{
    HOLD(&w->dog->lock);
    int64_t earned_us = (int64_t)received_bytes * (G_TIME_SPAN_SECOND / SLOWEST_BYTES_PER_S);
    int64_t left_us = MIN(w->deadline_us - w->paused_us + earned_us, w->dog->timeout_us);
    w->deadline_us = g_get_monotonic_time() + left_us;
    w->paused_us = 0;
}

void watch_restart(watch *w, bool owes_answer)
{
    HOLD(&w->dog->lock);
    w->deadline_us = g_get_monotonic_time() + w->dog->timeout_us;
    w->paused_us = 0;
    w->owes_answer = owes_answer;
}

bool watch_expired(watch *w)
{
    HOLD(&w->dog->lock);
    return w->expired;
}

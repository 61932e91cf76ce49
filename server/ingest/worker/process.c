/* Inside `perfdeck worker`: forks for each job, and watches the fork's time and end. */
#include "tasks.h"

#include "perfdeck/base/files.h"
#include "perfdeck/ingest/worker.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define DAEMON_FD STDIN_FILENO
#define POLITE_NICENESS 10
#define BYTES_PER_KIB 1024
#define MS_PER_S 1000

/* Sanitizers reserve terabytes of address space, and look for leaks at a normal exit. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED true
#else
#define SANITIZED false
#endif

static json_t *failure_reply(const GError *error)
{
    return json_pack("{s:i, s:o}", "failure", error_kind_of(error), "message",
                     json_text(error->message));
}

static int64_t microseconds(struct timeval time)
{
    return time.tv_sec * G_USEC_PER_SEC + time.tv_usec;
}

static json_t *do_job(const json_t *job, const settings *s)
{
    g_autoptr(GError) error = NULL;
    bool analyse = g_strcmp0(json_get_text(job, "task"), "analyse") == 0;
    json_t *result = analyse ? analyse_task(job, s, &error) : classify_task(job, s, &error);
    if (!result)
        return failure_reply(error);
    struct rusage used;
    getrusage(RUSAGE_SELF, &used);
    json_int_t cpu_us = microseconds(used.ru_utime) + microseconds(used.ru_stime);
    return json_pack("{s:o, s:I, s:I}", "result", result, "cpu_us", cpu_us, "peak_rss_bytes",
                     (json_int_t)used.ru_maxrss * BYTES_PER_KIB);
}

/* An exit status, because there may be no memory left to word a reply in. */
#define EXIT_OUT_OF_MEMORY 12

static void on_fatal_message(const char *domain, GLogLevelFlags level, const char *message,
                             void *unused)
{
    if (strstr(message, "failed to allocate") || strstr(message, "creating thread"))
        _exit(EXIT_OUT_OF_MEMORY);
    g_log_default_handler(domain, level, message, unused);
}

/* jansson would otherwise drop values silently once memory runs out. */
static void *allocate_or_exit(size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        _exit(EXIT_OUT_OF_MEMORY);
    return memory;
}

static void limit_memory(const settings *s)
{
    rlim_t bytes = (rlim_t)s->limits[LIMIT_WORKER_MEMORY_BYTES];
    /* Unlike the address space, this leaves out mapped input files. */
    setrlimit(RLIMIT_DATA, &(struct rlimit){bytes, bytes});
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION,
                      on_fatal_message, NULL);
    json_set_alloc_funcs(allocate_or_exit, free);
}

G_NORETURN static void run_fork(const json_t *job, const settings *s, int reply_fd)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpgid(0, 0); /* so that a converter that it starts can be ended with it */
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), DAEMON_FD);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    if (json_is_true(json_object_get(job, "polite")))
        setpriority(PRIO_PROCESS, 0, MAX(POLITE_NICENESS, getpriority(PRIO_PROCESS, 0)));
    if (!SANITIZED)
        limit_memory(s);
    int status = send_line(reply_fd, do_job(job, s), NULL) ? EXIT_SUCCESS : EXIT_FAILURE;
    if (SANITIZED)
        exit(status);
    _exit(status);
}

typedef enum ending {
    ENDED_WITH_REPLY,
    ENDED_SILENTLY,
    ENDED_OUT_OF_TIME,
    ENDED_WITH_DAEMON,
} ending;

static ending collect_reply(int reply_fd, int64_t seconds, GString *reply)
{
    int64_t start_us = g_get_monotonic_time();
    while (!is_whole_line(reply)) {
        double left_ms = (double)seconds * MS_PER_S -
                         (double)(g_get_monotonic_time() - start_us) / G_TIME_SPAN_MILLISECOND;
        if (left_ms <= 0)
            return ENDED_OUT_OF_TIME;
        struct pollfd watched[] = {{reply_fd, POLLIN}, {DAEMON_FD, POLLIN}};
        if (poll(watched, G_N_ELEMENTS(watched), (int)MIN(left_ms + 1, INT_MAX)) <= 0)
            continue;
        if (watched[1].revents)
            return ENDED_WITH_DAEMON;
        if (!read_more(reply_fd, reply))
            return ENDED_SILENTLY;
    }
    return ENDED_WITH_REPLY;
}

static bool explain_ending(ending end, int status, const settings *s, GError **err)
{
    if (end == ENDED_OUT_OF_TIME)
        return settings_allow(s, LIMIT_WORKER_SECONDS, INT64_MAX, err);
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_OUT_OF_MEMORY)
        return settings_allow(s, LIMIT_WORKER_MEMORY_BYTES, INT64_MAX, err);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        return fail(err, ERROR_SYSTEM,
                    "the analysis was killed, most likely because the machine ran out of memory; "
                    "give it more, or lower --workers");
    return fail(err, ERROR_SYSTEM,
                "the analysis crashed (%s); this is a fault of perfdeck, so please report it with "
                "the file",
                WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status)) : "an unexpected exit");
}

/* Passes the fork's reply on, or fails if there is none. */
static bool watch_fork(pid_t child, int reply_fd, const settings *s, GError **err)
{
    g_autoptr(GString) reply = g_string_new(NULL);
    ending end = collect_reply(reply_fd, s->limits[LIMIT_WORKER_SECONDS], reply);
    /* The reply goes out while the fork is still giving its memory back. */
    bool sent_early = end == ENDED_WITH_REPLY && !SANITIZED;
    if (sent_early)
        write_all(DAEMON_FD, reply->str, reply->len, "a reply", NULL);
    if (end != ENDED_WITH_REPLY)
        kill(-child, SIGKILL);
    int status = 0;
    waitpid(child, &status, 0);
    if (sent_early)
        return true;
    if (end == ENDED_WITH_REPLY && status == 0)
        return write_all(DAEMON_FD, reply->str, reply->len, "a reply", err);
    return explain_ending(end, status, s, err);
}

static bool run_job(const json_t *job, const settings *s, GError **err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno(err, "starting an analysis");
    pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        run_fork(job, s, ends[1]);
    }
    bool started = child > 0 || fail_errno(err, "starting an analysis");
    close(ends[1]);
    if (started)
        setpgid(child, child);
    bool answered = started && watch_fork(child, ends[0], s, err);
    close(ends[0]);
    return answered;
}

void worker_serve(const settings *s)
{
    prctl(PR_SET_NAME, "perfdeck-worker");
    setpgid(0, 0); /* Ctrl-C is for the daemon, which lets uploads finish */
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (;;) {
        g_autoptr(json_t) job = receive_line(DAEMON_FD);
        g_autoptr(GError) error = NULL;
        if (!job)
            return;
        if (run_job(job, s, &error))
            continue;
        if (json_get_text(job, "subject"))
            g_prefix_error(&error, "%s: ", json_get_text(job, "subject"));
        send_line(DAEMON_FD, failure_reply(error), NULL);
    }
}

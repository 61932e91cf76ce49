/* Between libmicrohttpd and the routes: reading a request, and sending its response. */
#pragma once

#include "../http_private.h"

/* Ends connections whose client is too slow. The library's own timeout starts again with every
 * byte, so a trickle would hold a thread for ever. */
typedef struct watchdog watchdog;
typedef struct watch watch;

watchdog *watchdog_new(int64_t timeout_s);
void watchdog_free(watchdog *dog);

/* A new connection has the timeout to send its headers. */
watch *watch_new(watchdog *dog, int socket);
void watch_free(watch *w);

/* Stops the clock while the server is the one at work. */
void watch_pause(watch *w);

/* Starts it again, with more time for the bytes received. */
void watch_resume(watch *w, size_t received_bytes);

/* Gives the full timeout, and says whether a 408 should be sent when it ends. */
void watch_restart(watch *w, bool owes_answer);
bool watch_expired(watch *w);

/* A request's body, taken piece by piece into the request's `json` or `upload`. */
typedef struct body body;

body *body_new(request *req, struct MHD_Connection *connection, GError **err);
bool body_take(body *b, const char *data, size_t size, GError **err);
bool body_finish(body *b, GError **err);
void body_free(body *b);

/* The length that the client announced, or 0. */
int64_t announced_bytes(struct MHD_Connection *connection);
const char *header_value(struct MHD_Connection *connection, const char *name);

/* Queues a response in the ordinary way. */
enum MHD_Result send_response(struct MHD_Connection *connection, response *res, bool closing);

/* Writes a short last response straight to the socket, which the library cannot do while a body is
 * arriving. */
void send_response_early(int socket, const response *res);

/* The library's callbacks for a request. */
enum MHD_Result exchange_step(void *server, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *data,
                              size_t *data_size, void **state);
void exchange_end(void *context, struct MHD_Connection *connection, void **state,
                  enum MHD_RequestTerminationCode ending);

/* Access tokens and browser sessions. The catalogue holds only hashes of their secrets. */
#pragma once

#include "perfdeck/store/store.h"

#define SESSION_DAYS 90

/* Whom a secret stands for. */
typedef struct identity {
    char *name; /* of the token; NULL for nobody */
    bool can_write;
} identity;

/* Makes a token and returns its secret, to g_free(). */
char *tokens_add(store *s, const char *name, bool can_write, GError **err);

/* Makes `secret` the read-write token that the daemon was started with; NULL removes that one. */
bool tokens_set_given(store *s, const char *secret, GError **err);

/* Ends its sessions too. */
bool tokens_revoke(store *s, const char *name, GError **err);

table *tokens_list(store *s, GError **err);

/* These leave `who` alone for a secret that they do not know. */
bool token_identify(store *s, const char *secret, identity *who, GError **err);
bool session_identify(store *s, const char *secret, identity *who, GError **err);

/* Returns the secret of a new session of the token `name`, to g_free(). */
char *session_start(store *s, const char *name, GError **err);
bool session_end(store *s, const char *secret, GError **err);

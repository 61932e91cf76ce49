/* What a handler answers. The status is 200 until it is set. */
#pragma once

#include "perfdeck/http/request.h"
#include "perfdeck/render/table_text.h"

typedef struct response response;

/* The makers take their first argument, and return NULL for NULL, so that an error passes through:
 * return respond_json(analysis_view(r, name, p, err)); */
response *respond_json(json_t *value);
response *respond_document(json_t *value); /* indented, for what people read in a terminal */
response *respond_text(GString *body, const char *content_type);

/* Applies `q`, `sort`, `offset`, `limit` and `format` of `query`. JSON has TABLE_DEFAULT_ROWS
 * unless `limit` says otherwise; the other formats are whole, and CSV is a download. */
response *respond_table(table *t, const params *query, GError **err);
#define TABLE_DEFAULT_ROWS 1000
extern const parameter format_parameters[];

/* A download of the file `name`, holding what `write` prints. It goes through a temporary file, so
 * it may be of any size. */
typedef bool (*download_writer)(FILE *out, void *context, GError **err);
response *respond_download(const request *req, const char *name, const char *content_type,
                           download_writer write, void *context, GError **err);

/* These return `res`, and accept NULL. */
response *response_status(response *res, unsigned status);
response *response_header(response *res, const char *name, const char *value);
response *response_attachment(response *res, const char *file_name);

void response_free(response *res);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(response, response_free)

/* Commands, URLs and error messages may quote a credential. It is told by the name before it, by
 * its place in a URL, or by the prefix that its issuer gives it. */
#include "secrets.h"

#include "perfdeck/base/regex.h"

#include <string.h>

#define SURE_NAME                                                                                  \
    "(?:(?:api|access|private)[-_]?key(?:[-_]id)?|secret|passw(?:or)?d|passphrase|credentials?"    \
    "|authorization|cookie|(?<![a-z])(?:auth|pwd))"

/* Benchmarks have innocent tokens and keys too: those that name a model's vocabulary or a data
 * set's field, and any whose value is a small number. */
#define LIKELY_NAME                                                                                \
    "(?:(?<![eb]os.|pad.|unk.|per.|stop.|first.)token"                                             \
    "|(?<!sort|text|input|group|cache|prompt|output)[-_]key)"
#define SMALL_NUMBER "\\d{1,7}(?!\\w)"

#define ASSIGNS "\\\\?[\"']?(?:=|:(?!:) *)"
#define OPTION "(?<!\\S)--[-\\w]{0,30}?"
#define SCHEME "(?:(?:bearer|basic|token) +)?"
#define VALUE "(?:\"\\K[^\"]+|'\\K[^']+|\\K[^\\s\"'&]+)"

/* Whatever leads up to a secret value. */
#define LEAD_IN                                                                                    \
    "(?:" SURE_NAME ASSIGNS SCHEME "|" LIKELY_NAME ASSIGNS "(?!" SMALL_NUMBER ")"                  \
    "|" OPTION SURE_NAME " +(?!-)|" OPTION LIKELY_NAME " +(?!-|" SMALL_NUMBER ")"                  \
    "|[?&](?:key|sig|[-\\w]{0,30}signature)=|bearer +|(?<!\\S)(?:-u|--user) +[^\\s:]+:)"

#define IN_URL "://(?:[^/\\s:@]+:)?\\K[^/\\s@]+(?=@)"
#define ISSUED "(?<![a-z0-9])(?:hf_|gh[opsu]_|github_pat_|glpat-|nvapi-|xox.-|sk-)\\K[-\\w]{20,}"

bool is_secret_setting(const char *name, const char *value)
{
    static GRegex *sure, *likely, *number;
    if (g_regex_match(regex_once(&sure, SURE_NAME "(?![a-z])"), name, 0, NULL))
        return true;
    return g_regex_match(regex_once(&likely, LIKELY_NAME "$"), name, 0, NULL) &&
           !g_regex_match(regex_once(&number, "^" SMALL_NUMBER), value, 0, NULL);
}

char *without_secrets(const char *string)
{
    static GRegex *secret;
    if (!strpbrk(string, "=: _-"))
        return g_strdup(string);
    return g_regex_replace_literal(regex_once(&secret, LEAD_IN VALUE "|" IN_URL "|" ISSUED), string,
                                   -1, 0, "***", 0, NULL);
}

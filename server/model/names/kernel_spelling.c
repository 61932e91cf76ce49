/* The forms of a kernel's name that need no rules. */
#include "kernel_spelling.h"

#define SHORTEST_ADDRESS_DIGITS 6
#define UNNAMED_SCOPE "<unnamed>::"
#define BRACKETS "<>()[]{}"

/* The length of the address at `at`, or 0. MT320x224x64 is a tile size, not one. */
static size_t address_length(text name, size_t at)
{
    if (!text_starts_with(text_after(name, at), "0x") ||
        (at > 0 && (g_ascii_isalnum(name.data[at - 1]) || name.data[at - 1] == '_')))
        return 0;
    size_t first = at + strlen("0x"), end = first;
    while (end < name.size && g_ascii_isxdigit(name.data[end]))
        end++;
    return end - first >= SHORTEST_ADDRESS_DIGITS ? end - at : 0;
}

static size_t length_without_parameters(text name)
{
    if (!text_starts_with(name, "void ") || !text_ends_with(name, ")"))
        return name.size;
    int depth = 0;
    for (size_t at = name.size; at-- > 0;) {
        depth += (name.data[at] == ')') - (name.data[at] == '(');
        if (depth == 0)
            return text_trim((text){name.data, at}).size;
    }
    return name.size;
}

void kernel_canonical_name(text raw, GString *out)
{
    raw = text_trim(raw);
    size_t start = out->len, length;
    g_string_set_size(out, start + raw.size); /* it can only shrink */
    char *next = out->str + start;
    for (size_t at = 0; at < raw.size; at++) {
        char byte = raw.data[at];
        if (byte == '0' && (length = address_length(raw, at))) {
            next = g_stpcpy(next, "0xADDR");
            at += length - 1;
        } else if (!g_ascii_isspace(byte)) {
            *next++ = byte;
        } else if (next[-1] != ' ') {
            *next++ = ' ';
        }
    }
    g_string_truncate(out, start + length_without_parameters(text_between(out->str + start, next)));
}

void kernel_tidy_name(text raw, GString *out)
{
    static const char *const suffixes[] = {" [clone .kd]", ".kd"};
    static const char anonymous[] = "(anonymous namespace)";
    raw = text_trim(raw);
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        raw.size -= text_ends_with(raw, suffixes[i]) ? strlen(suffixes[i]) : 0;
    g_autoptr(GString) readable = text_starts_with(raw, "_Z") ? g_string_new(NULL) : NULL;
    if (readable) {
        kernel_readable_name(raw, readable);
        raw = (text){readable->str, readable->len};
    }
    for (const char *found; (found = text_find(raw, anonymous));) {
        g_string_append_len(out, raw.data, found - raw.data);
        g_string_append(out, "<unnamed>");
        raw = text_after(raw, found - raw.data + strlen(anonymous));
    }
    g_string_append_len(out, raw.data, (gssize)raw.size);
}

/* Angle brackets inside other brackets may be comparisons, so they do not count there. */
typedef struct bracket_depth {
    int angle, other;
} bracket_depth;

/* Returns whether `byte` is a bracket. */
static bool follow_brackets(bracket_depth *depth, char byte)
{
    if (byte == '(' || byte == '[' || byte == '{')
        depth->other++;
    else if (byte == ')' || byte == ']' || byte == '}')
        depth->other -= depth->other > 0;
    else if (byte == '<')
        depth->angle += !depth->other;
    else if (byte == '>')
        depth->angle -= !depth->other && depth->angle > 0;
    else
        return false;
    return true;
}

/* Nsight writes the comparisons in enable_if's condition without parentheses, so the angle brackets
 * of such a return type do not pair up. */
static text without_conditional_void(text name)
{
    static const char ending[] = ", void>::type ";
    const char *found = text_starts_with(name, "void ") ? NULL : text_find(name, ending);
    return found ? text_after(name, found - name.data + strlen(ending)) : name;
}

/* The first byte of `rest`, and those after it up to one of `stops`. `rest` lies in a string. */
static size_t run_before(text rest, const char *stops)
{
    size_t run = 1 + strcspn(rest.data + 1, stops);
    return MIN(run, rest.size);
}

/* Appends the last word outside brackets and before the parameters. Returns the text that follows
 * the first "<" after that word's start. */
static text append_qualified(text name, GString *out)
{
    name = without_conditional_void(name);
    size_t start = out->len;
    char *first = g_string_set_size(out, start + name.size)->str + start, *next = first;
    bracket_depth depth = {0};
    text arguments = {name.data, 0};
    bool word_ended = false;
    for (size_t at = 0, run; at < name.size; at += run) {
        char byte = name.data[at];
        bool outside = !depth.angle && !depth.other;
        run = 1;
        if (byte == '<' && text_starts_with(text_after(name, at), UNNAMED_SCOPE)) {
            run = strlen(UNNAMED_SCOPE);
        } else if (byte == '(' && outside) {
            break;
        } else if (follow_brackets(&depth, byte)) {
            arguments = byte == '<' && outside ? text_after(name, at + 1) : arguments;
        } else if (!outside) {
            run = run_before(text_after(name, at), BRACKETS);
        } else if (byte == ' ') {
            word_ended = true;
        } else {
            run = run_before(text_after(name, at), " " BRACKETS);
            next = mempcpy(word_ended ? first : next, name.data + at, run);
            word_ended = false;
        }
    }
    g_string_truncate(out, next - out->str);
    return arguments;
}

/* The first template argument that is no number. */
static text first_type(text arguments)
{
    bracket_depth depth = {0};
    size_t start = 0;
    for (size_t at = 0; at < arguments.size; at++) {
        char byte = arguments.data[at];
        if (!depth.angle && !depth.other && (byte == ',' || byte == '>')) {
            text argument = text_trim((text){arguments.data + start, at - start});
            if (byte == '>' ||
                (argument.size && !strchr("(0123456789", argument.data[0]) &&
                 !text_starts_with(argument, "ck_tile::gfx"))) /* a tag for the GPU */
                return argument;
            start = at + 1;
        }
        follow_brackets(&depth, byte);
    }
    return arguments;
}

static const char *without_scope(const char *qualified)
{
    const char *scope = strchr(qualified, ':') ? g_strrstr(qualified, "::") : NULL;
    return scope ? scope + strlen("::") : qualified;
}

/* CUTLASS and Composable Kernel launch every kernel through one of these templates. */
static bool is_launcher(const char *qualified)
{
    static const char *const launchers[] = {"Kernel", "Kernel2", "device_kernel", "kentry", NULL};
    return g_strv_contains(launchers, without_scope(qualified));
}

void kernel_qualified_name(text raw, GString *out)
{
    g_autoptr(GString) tidy = g_string_new(NULL);
    size_t start = out->len;
    kernel_tidy_name(raw, tidy);
    append_qualified((text){tidy->str, tidy->len}, out);
    if (out->len == start)
        g_string_append(out, tidy->str);
}

void kernel_function_name(text tidy, GString *out)
{
    size_t start = out->len;
    append_qualified(tidy, out);
    const char *function = out->str + start;
    if (!*function || is_launcher(function) || strstr(function, "elementwise_kernel") ||
        strstr(function, "multi_tensor_apply"))
        g_string_append_len(g_string_truncate(out, start), tidy.data, (gssize)tidy.size);
}

void kernel_base_name(text tidy, GString *out)
{
    size_t start = out->len;
    text arguments = append_qualified(tidy, out);
    if (is_launcher(out->str + start) && arguments.size)
        append_qualified(first_type(arguments), g_string_truncate(out, start));
    g_string_erase(out, (gssize)start, without_scope(out->str + start) - (out->str + start));
    if (out->len == start)
        g_string_append_len(out, tidy.data, (gssize)tidy.size);
}

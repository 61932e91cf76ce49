/* Chrome trace-event JSON, as the PyTorch profiler, TensorFlow 1, ONNX Runtime and JAX write it. */
#include "../trace_formats.h"
#include "reader.h"

#include "perfdeck/base/units.h"

#include <inttypes.h>

static confidence sniff_chrome_trace(text head, G_GNUC_UNUSED const char *file_name)
{
    bool has_events = text_contains(head, "\"ph\"") &&
                      (text_contains(head, "\"ts\"") || text_contains(head, "\"pid\""));
    bool has_list = text_contains(head, "\"traceEvents\"");
    if (!find_document_start(head))
        return has_events && has_list ? CONFIDENCE_POSSIBLE : CONFIDENCE_NONE;
    if (has_list)
        return CONFIDENCE_CERTAIN;
    return has_events || text_contains(head, "\"deviceProperties\"") ||
                   text_contains(head, "\"distributedInfo\"")
               ? CONFIDENCE_LIKELY
               : CONFIDENCE_NONE;
}

/* One file, which may hold several documents. */
typedef struct file_reader {
    reader document; /* first, so that the listener's context serves both */
    int64_t interval_count;
    int64_t dropped[DROP_CAUSE_COUNT];
    damage_tally damage[DAMAGE_KIND_COUNT];
} file_reader;

static void close_document(file_reader *file, bool truncated)
{
    add_postponed(&file->document);
    apply_metadata(&file->document, truncated);
    file->interval_count += file->document.interval_count;
    for (int cause = 0; cause < DROP_CAUSE_COUNT; cause++)
        file->dropped[cause] += file->document.dropped[cause];
    reader_clear(&file->document);
}

static void start_next_document(void *context)
{
    file_reader *file = context;
    close_document(file, false);
    reader_start(&file->document, file->document.builder, file->document.file_name);
}

static const struct {
    const char *code, *verb, *noun, *cause;
} drop_wording[DROP_CAUSE_COUNT] =
    {
        [DROP_NO_TIME] = {"bad-time", "left out", "event",
                          "whose ts or dur is missing, null or not a number"},
        [DROP_NEGATIVE] = {"negative-duration", "left out", "event", "with a negative duration"},
        [DROP_TOO_LONG] = {"overlong-duration", "left out", "event",
                           "with a duration of more than seven days"},
        [DROP_UNPAIRED] = {"unpaired-event", "left out", "event",
                           "with a beginning and no end, or the reverse"},
        [DROP_NO_PHASE] = {"bad-phase", "left out", "event", "whose ph is missing or damaged"},
        [DROP_METADATA] = {"damaged-metadata", "ignored", "malformed value",
                           "among the devices, rank and base time"},
},
  damage_wording[DAMAGE_TRUNCATED] = {
      [DAMAGE_REPAIRED_EVENT] =
          {"damaged-event", "repaired", "event",
           "with malformed JSON, such as an unescaped quote, or a missing comma or value"},
      [DAMAGE_SEPARATOR] = {"missing-comma", "read on past", "missing comma", "between events"},
      [DAMAGE_STRAY_TEXT] = {"damaged-text", "skipped", "damaged passage", "among the events"},
      [DAMAGE_METADATA] =
          {"damaged-metadata", "skipped", "value",
           "of the trace's metadata with malformed JSON, such as an unescaped quote"},
};

static void warn_of_losses(const file_reader *file, input_file *in, report *r)
{
    const char *name = input_name(in), *compression = input_damage(in);
    if (file->damage[DAMAGE_TRUNCATED].count)
        report_warn(r, "truncated", "%s: %s; the figures cover the %s whole events before the cut",
                    name, compression ? compression : "the file is truncated",
                    format_count(file->interval_count).text);
    else if (compression)
        report_warn(r, "damaged-compression", "%s: %s, so events may be missing or wrong", name,
                    compression);
    for (int kind = 0; kind < DAMAGE_TRUNCATED; kind++) {
        damage_tally tally = file->damage[kind];
        if (tally.count)
            report_warn(r, damage_wording[kind].code,
                        "%s: %s %s %s%s %s (first at byte %" PRId64 ")", name,
                        damage_wording[kind].verb, format_count(tally.count).text,
                        damage_wording[kind].noun, plural_s(tally.count),
                        damage_wording[kind].cause, tally.first_byte);
    }
    for (int cause = 0; cause < DROP_CAUSE_COUNT; cause++) {
        int64_t count = file->dropped[cause];
        if (count)
            report_warn(r, drop_wording[cause].code, "%s: %s %s %s%s %s", name,
                        drop_wording[cause].verb, format_count(count).text,
                        drop_wording[cause].noun, plural_s(count), drop_wording[cause].cause);
    }
}

static bool fail_without_events(const file_reader *file, input_file *in, GError **err)
{
    if (input_damage(in) || file->damage[DAMAGE_TRUNCATED].count)
        return fail(err, ERROR_INPUT,
                    "%s, and holds no events; copy it again once the profiler has written it",
                    input_damage(in) ? input_damage(in) : "the trace is truncated");
    for (int cause = 0; cause < DROP_METADATA; cause++) {
        if (file->dropped[cause])
            return fail(err, ERROR_INPUT, "it is a trace, but holds no events other than those %s",
                        drop_wording[cause].cause);
    }
    return fail(err, ERROR_INPUT,
                "it is a trace, but holds no events with a duration; check that the profiler was "
                "active while the work ran");
}

static bool import_chrome_trace(input_file *in, import_job *job, GError **err)
{
    trace_builder *builder = import_job_trace_builder(job);
    uint32_t first_process = trace_process_count(builder);
    g_autofree file_reader *file = g_new0(file_reader, 1);
    reader_start(&file->document, builder, input_name(in));
    scan_listener listener = {reader_take_event, reader_take_metadata, start_next_document, file};
    bool scanned = scan_trace(in, &listener, file->damage, err);
    close_document(file, file->damage[DAMAGE_TRUNCATED].count > 0);
    if (!scanned)
        return false;
    if (!file->interval_count)
        return fail_without_events(file, in, err);
    note_trace_file(job, in, first_process);
    warn_of_losses(file, in, import_job_report(job));
    return true;
}

const importer chrome_trace_importer = {
    .name = "chrome-trace",
    .title = "PyTorch profiler trace, or another Chrome trace",
    .kind = "trace",
    .sniff = sniff_chrome_trace,
    .import = import_chrome_trace,
};

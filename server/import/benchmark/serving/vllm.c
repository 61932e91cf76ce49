/* The results of `vllm bench serve`, `throughput` and `latency`. */
#include "serving.h"

#include <math.h>

const metric_field serving_metrics[] = {
    {"output_throughput", "tok/s", BETTER_HIGHER, true},
    {"median_ttft_ms", "ms", BETTER_LOWER, true},
    {"median_tpot_ms", "ms", BETTER_LOWER, true},
    {"request_throughput", "req/s", BETTER_HIGHER},
    {"request_goodput", "req/s", BETTER_HIGHER},
    {"input_throughput", "tok/s", BETTER_HIGHER},
    {"total_throughput", "tok/s", BETTER_HIGHER},
    {"total_token_throughput", "tok/s", BETTER_HIGHER},
    {"mean_ttft_ms", "ms", BETTER_LOWER, .spread = "std_ttft_ms"},
    {"mean_tpot_ms", "ms", BETTER_LOWER, .spread = "std_tpot_ms"},
    {"mean_itl_ms", "ms", BETTER_LOWER, .spread = "std_itl_ms"},
    {"mean_e2el_ms", "ms", BETTER_LOWER, .spread = "std_e2el_ms"},
    {"mean_e2e_latency_ms", "ms", BETTER_LOWER, .spread = "std_e2e_latency_ms"},
    {"median_*_ms", "ms", BETTER_LOWER},
    {"p*_*_ms", "ms", BETTER_LOWER},
    {"accept_length", "tokens", BETTER_HIGHER},
    {0},
};

const char *const serving_shown[] = {"rate", "max_concurrency", NULL};

static const record_fields serve_fields = {
    .parameters = (const named_field[]){{"model_id", "model"},
                                        {"backend"},
                                        {"num_prompts"},
                                        {"request_rate", "rate"},
                                        {"burstiness"},
                                        {"max_concurrency"},
                                        {"label"},
                                        {0}},
    .context = (const named_field[]){{"*version*"}, {"*commit*"}, {0}},
    .metrics = serving_metrics,
    .time = "date",
    .shown = serving_shown,
    .loose = (const char *const[]){"num_prompts", NULL},
};

static const record_fields throughput_fields = {
    .metrics =
        (const metric_field[]){
            {"tokens_per_second", "tok/s", BETTER_HIGHER, true,
             .note = "Counts input and output tokens, so it is not comparable with output tok/s."},
            {"requests_per_second", "req/s", BETTER_HIGHER},
            {"elapsed_time", "s", BETTER_LOWER},
            {"num_requests", "requests"},
            {"total_num_tokens", "tokens"},
            {0},
        },
};

static const record_fields latency_fields = {
    .metrics =
        (const metric_field[]){
            {"avg_latency", "s", BETTER_LOWER, true, .samples = "latencies"},
            {"percentiles.*", "s", BETTER_LOWER},
            {0},
        },
};

void name_unlimited_rate(json_t *record)
{
    if (json_is_null(json_object_get(record, "request_rate")))
        json_object_set_new(record, "request_rate", json_string("inf"));
}

/* `--metadata` adds top-level strings. Those that change from run to run are no part of the case.
 */
static void take_metadata(json_t *c, json_t *object)
{
    static GRegex *excluded;
    regex_once(&excluded,
               "^(model_id|tokenizer_id|endpoint_type|request_rate)$|version|commit"
               "|uuid|(pipeline|workflow|request)[-_]id"
               "|(^|[-_])(date|time|timestamp|sha|hash|build|run|job|rev|revision)($|[-_])");
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        if (json_is_string(value) && !g_regex_match(excluded, key, 0, NULL))
            case_set_parameter(c, key, value);
    }
}

static void read_serve(result_file *file, json_t *object, json_t *record)
{
    name_unlimited_rate(record);
    json_object_set(record, "request_goodput",
                    json_object_get(record, "request_goodput:")); /* so spelt in older files */
    json_t *c = record_add_case(file, &serve_fields, record, json_get_text(record, "model_id"));
    take_metadata(c, object);
    double completed = json_get_real(record, "completed");
    report_failed_requests(
        c, fmax(json_get_real(record, "failed"), json_get_real(record, "num_prompts") - completed));
    g_autoptr(json_t) input_length =
        json_real_or_null(round(json_get_real(record, "total_input_tokens") / completed));
    case_set_parameter(c, "input_len", input_length);
}

static void read_object(result_file *file, json_t *object)
{
    g_autoptr(json_t) record = record_flatten(object);
    json_t *unnamed = NULL;
    if (json_get_text(record, "model_id"))
        read_serve(file, object, record);
    else if (json_object_get(record, "tokens_per_second"))
        unnamed = record_add_case(file, &throughput_fields, record, "throughput");
    else if (json_object_get(record, "avg_latency"))
        unnamed = record_add_case(file, &latency_fields, record, "latency");
    if (unnamed)
        case_set(unnamed, "path", file->path);
}

static bool read_vllm(result_file *file, GError **err)
{
    return result_read_objects(file, read_object, err);
}

static confidence sniff_vllm(text head, const char *file_name G_GNUC_UNUSED)
{
    return sniff_keys(head, "model_id mean_ttft_ms|model_id request_throughput|model_id num_prompts"
                            "|elapsed_time tokens_per_second|avg_latency latencies");
}

const result_format vllm_format = {
    RESULT_IMPORTER("vllm", "vLLM benchmark result", sniff_vllm),
    read_vllm,
    "save the result with --save-result or --output-json",
};

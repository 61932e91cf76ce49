// Made-up benchmark results, in the tools' own formats.

/** A `vllm bench serve` result. `slower` stretches every time and shrinks every rate. */
export function vllmServe({ slower = 1, ...changes } = {}) {
  return JSON.stringify({
    backend: "vllm",
    model_id: "acme/tiny-8b",
    num_prompts: 200,
    request_rate: 8,
    max_concurrency: null,
    completed: 200,
    failed: 0,
    total_input_tokens: 204800,
    request_throughput: 8 / slower,
    output_throughput: 2000 / slower,
    mean_ttft_ms: 52 * slower,
    median_ttft_ms: 50 * slower,
    std_ttft_ms: 6,
    median_tpot_ms: 10 * slower,
    ...changes,
  });
}

/** The CSV form for users' own numbers. */
export function ownCsv(rows) {
  const header = Object.keys(rows[0]);
  const lines = [header, ...rows.map((row) => header.map((key) => row[key]))];
  return lines.map((cells) => `${cells.join(",")}\n`).join("");
}

/** One payload of a Rusty-Stack log. */
export function rustyPayload(name, metrics, { errors = [], success = true } = {}) {
  const record = { name, success, execution_time_ms: 10, errors };
  return JSON.stringify({ ...record, results: { ...record, metrics } }, null, 2);
}

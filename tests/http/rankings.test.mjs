// Rankings across reports, a kernel's history and the bundle.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { fixture } from "../support/cli.mjs";
import { kernelTrace } from "../support/kernel-trace.mjs";
import { startServer } from "../support/server.mjs";

let server;
before(async () => (server = await startServer()));
after(() => server.stop());

const rounded = (value) => (typeof value === "number" ? Number(value.toFixed(2)) : value);
const pick = (rows, ...keys) => rows.map((row) => keys.map((key) => rounded(row[key])));
const ranked = async (query) => (await server.get("/api/rankings/kernels", query)).rows;

async function upload(project, name, kernels, { gpu, ...query } = {}) {
  const file = { name: `${name}.json`, content: kernelTrace(kernels, gpu) };
  return (await server.upload(file, { project, name, ...query })).id;
}

test("scores are merged over all reports, and an absent kernel counts 0", async () => {
  const copy = { name: "Memcpy HtoD (Pinned -> Device)", us: 500, cat: "gpu_memcpy" };
  await upload("merge", "A", [{ name: "k", us: 20, launches: 2 }, { name: "a", us: 60 }, copy]);
  const reference = await upload("merge", "B", [
    { name: "k", us: 10 },
    { name: "b", us: 90 },
  ]);
  await upload("merge", "C", [{ name: "c", us: 5 }]);
  const ofK = async (query) =>
    (await ranked({ project: "merge", ...query })).filter((row) => row.name === "k");
  assert.deepEqual(
    pick(
      await ofK({ reference, by: "report" }),
      "report_name",
      "score",
      "launches",
      "reference_launches",
    ),
    [
      ["A", 80, 2, 1],
      ["B", 10, 1, 1],
    ],
  );
  for (const against of [reference, "best"]) {
    assert.deepEqual(
      pick(
        await ofK({ reference: against }),
        "score",
        "share",
        "recoverable_share",
        "ratio",
        "reports",
      ),
      [[30, 16.67, 6.67, 2, 2]],
    );
  }
  assert.deepEqual(pick(await ofK({}), "score", "match", "ratio", "recoverable_share"), [
    [16.67, "?", null, null],
  ]);
  assert.deepEqual(await ofK({ reference, min: 17 }), [], "min applies after merging");
  const top = await ranked({ project: "merge", reference, sort: "-recoverable_share", top: 1 });
  assert.deepEqual(pick(top, "name"), [["k"]]);
});

test("families gather small variants, and marks say how a kernel was matched", async () => {
  const variants = Array.from({ length: 200 }, (_, i) => ({
    name: `void ns::gemm<${i}>(float*)`,
    us: 4,
  }));
  await upload("family", "new", [
    ...variants,
    { name: "norm", us: 100, grid: [8, 1, 1] },
    { name: "rope", us: 100, grid: [8, 1, 1] },
  ]);
  const reference = await upload("elsewhere", "old", [
    { name: "void ns::gemm<900>(float*)", us: 1 },
    { name: "_ZN2ns4gemmILi901EEEvPf", us: 2 },
    { name: "norm", us: 50, grid: [4, 1, 1] },
    { name: "rope", us: 100, grid: [8, 1, 1] },
  ]);
  assert.deepEqual(pick(await ranked({ project: "family" }), "name"), [["norm"], ["rope"]]);
  assert.deepEqual(
    pick(
      await ranked({ project: "family", by: "family", reference }),
      "name",
      "score",
      "match",
      "variants",
    ),
    [
      ["ns::gemm", 160, "~2", 200],
      ["norm", 20, "~", 1],
      ["rope", 10, "=", 1],
    ],
  );
});

test("the lowest mean is sought on the same GPU model and in the same stage", async () => {
  await upload("best", "fast-gpu-decode", [{ name: "k", us: 1 }], { gpu: "H200" });
  await upload("best", "one-decode", [{ name: "k", us: 10 }]);
  await upload("best", "two-decode", [{ name: "k", us: 15 }]);
  await upload("best", "one-prefill", [{ name: "k", us: 90 }]);
  await upload("best", "unnamed-decode", [{ name: "k", us: 2 }], { gpu: "" });
  await upload("best", "labelled-decode", [{ name: "k", us: 3 }], { gpu: "", label: "gpu:H200" });
  const rows = await ranked({ project: "best", reference: "best", by: "report" });
  assert.deepEqual(Object.fromEntries(pick(rows, "report_name", "ratio")), {
    "fast-gpu-decode": 1,
    "one-decode": 1,
    "two-decode": 1.5,
    "one-prefill": 1,
    "unnamed-decode": null,
    "labelled-decode": 3,
  });
  assert.deepEqual(pick(await ranked({ project: "best", stage: "extend" }), "reports", "mean_ns"), [
    [1, 90000],
  ]);
});

test("a history follows the runs' own times, and loses a deleted report", async () => {
  const name = "void k<'a&b'>";
  const later = await upload("history", "later", [{ name, us: 7 }], {
    time: "2030-01-02T00:00:00Z",
  });
  await upload("history", "earlier", [{ name, us: 5 }], { time: "2030-01-01T00:00:00Z" });
  const history = async () =>
    pick((await server.get("/api/rankings/kernels/history", { name })).rows, "created", "mean_ns");
  assert.deepEqual(await history(), [
    ["2030-01-01T00:00:00Z", 5000],
    ["2030-01-02T00:00:00Z", 7000],
  ]);
  await server.request(`/api/reports/${later}`, { method: "DELETE" });
  assert.deepEqual(await history(), [["2030-01-01T00:00:00Z", 5000]]);
});

test("bad parameters are refused", async () => {
  const statuses = {
    "top=-1": 400,
    "min=101": 400,
    "by=size": 400,
    "stage=x": 400,
    "reference=x": 404,
  };
  for (const [query, status] of Object.entries(statuses)) {
    assert.equal((await server.request(`/api/rankings/kernels?${query}`)).status, status, query);
  }
});

test("functions rank across reports", async () => {
  const files = ["sources.json", "first-frame.tsv", "scrolling.tsv", "reference.nm"];
  await server.upload(
    files.map((name) => fixture("functions/synthetic-renderer", name)),
    { name: "renderer" },
  );
  await server.upload({ name: "p", content: "main;f 85\nmain 15\n" }, { name: "stacks" });
  const top = async (query) =>
    pick((await server.get("/api/rankings/functions", query)).rows, "report_name", "score");
  assert.deepEqual(await top({ top: 3 }), [
    ["renderer", 88],
    ["stacks", 85],
    ["renderer", 81],
  ]);
  assert.deepEqual(await top({ q: "stacks" }), [
    ["stacks", 85],
    ["stacks", 15],
  ]);
});

test("the bundle holds traces and imported texts, and both rank", async () => {
  const id = await upload("bundle", "run", [{ name: "k", us: 3000 }]);
  const text = (await server.request(`/api/reports/${id}/export/analysis.txt`)).text;
  await server.upload(
    { name: "analysis_vllm.txt", content: `My notes\n${text}` },
    { project: "bundle" },
  );
  const bundle = (await server.request("/api/bundle.md?project=bundle&title=Night")).text;
  assert.match(
    bundle,
    /^# Night\n[^]*## bundle\n[^]*### vLLM\n[^]*My notes\n[^]*### other\n\nSource: `run\/analysis.txt`/,
  );
  assert.equal(bundle.split("| k | other | 3.00 ms | 100.0% | 1 |").length, 3);
  assert.deepEqual(pick(await ranked({ project: "bundle" }), "name", "share", "reports"), [
    ["k", 100, 2],
  ]);
  assert.equal((await server.request("/api/bundle.md?project=none")).status, 404);
});

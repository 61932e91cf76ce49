// Each operator against the GPU's limit: the table, the findings, the headline and comparisons.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  analyze,
  corpus,
  needsCorpus,
  output,
  refusal,
  scratchFile,
  sum,
  tableRows,
} from "../support/cli.mjs";
import { H100, operatorTrace, product, tensor } from "../support/operator-trace.mjs";
import { SmallTrace } from "../support/small-trace.mjs";

const near = (actual, expected) =>
  assert.ok(Math.abs(actual / expected - 1) < 0.01, `${actual} is not ${expected}`);
const table = (calls, options, parameters) =>
  analyze(operatorTrace(calls, options), { table: "roofline", ...parameters });
const rowOf = (call) => table([call]).rows[0];
const findings = (calls, code) =>
  analyze(operatorTrace(calls)).findings.filter((finding) => finding.code === code);

/** 1.1 TFLOP, whose floor on an H100 is 1,112 us. */
const large = (us, more) => product(8192, 8192, 8192, us, more);
const FLOOR_US = 1111.7;
const ROWS = [65536, 4096];
const unary = (op, us, dims = ROWS) => ({ op: `aten::${op}`, inputs: [tensor(dims)], us });

test("a row has its floor, efficiency and headroom, and rows fall by headroom", () => {
  const { rows, modelled_share: share } = table([
    large(2000),
    unary("relu", 1000),
    unary("neg", 8, [16]),
  ]);
  assert.deepEqual(
    rows.map((row) => [row.op, row.bound]),
    [
      ["aten::relu", "memory"],
      ["aten::mm", "compute"],
      ["aten::neg", "latency"],
    ],
  );
  near(rows[0].headroom_ns, 1e6 - 2 ** 30 / 3350 / 0.85);
  near(rows[1].efficiency, (100 * FLOOR_US) / 2000);
  near(rows[1].headroom_ns, 1000 * (2000 - FLOOR_US / 0.7));
  assert.equal(share, 100);
});

test("work counts once: for the innermost operator with a formula, over all its kernels", () => {
  const { inputs } = large();
  const wrapper = {
    op: "vllm::rocm_unquantized_gemm",
    inputs,
    us: 5,
    inside: [large([1500, 500])],
  };
  const { rows } = table([{ op: "aten::linear", inputs, inside: [wrapper] }]);
  assert.deepEqual(
    rows.map((row) => [row.op, row.calls, row.total_ns, row.flops]),
    [
      ["aten::mm", 1, 2e6, 2 ** 40],
      ["vllm::rocm_unquantized_gemm", 1, 5000, null],
    ],
  );
});

test("operators with the same formula and inputs differ only if one works in place", () => {
  const inputs = [tensor([1000], "bf16"), tensor([1000], "fp32")];
  const { rows } = table(
    ["add", "add_", "mul"].map((op) => ({ op: `aten::${op}`, inputs, us: 9 })),
  );
  assert.deepEqual(Object.fromEntries(rows.map((row) => [row.op, row.bytes])), {
    "aten::add": 10_000,
    "aten::add_": 8000,
    "aten::mul": 10_000,
  });
});

test("a formula is looked for in 64 operators around a kernel, and no further", () => {
  const flopsThrough = (levels) => {
    let call = { op: "custom::inner", inputs: [], us: 2000 };
    for (let i = 1; i < levels; i++) call = { op: "custom::inner", inputs: [], inside: [call] };
    return rowOf({ op: "aten::mm", inputs: large().inputs, inside: [call] }).flops;
  };
  assert.deepEqual([flopsThrough(64), flopsThrough(65)], [2 ** 40, null]);
});

test("a row says whether it crosses the link to the host", () => {
  const crosses = (name) => {
    const trace = new SmallTrace().kernel(name, 0, 5, 100, { bytes: 1e6 });
    return tableRows(trace.file(), "roofline")[0].over_host_link;
  };
  assert.equal(crosses("Memcpy HtoD (Pinned -> Device)"), true);
  assert.equal(crosses("Memcpy DtoD (Device -> Device)"), false);
});

test("what has no model is listed, with the reason and the remedy", () => {
  const {
    rows,
    note,
    modelled_share: share,
  } = table([
    large(2000),
    { op: "mine::scan", inputs: [tensor(ROWS)], us: 1200 },
    { op: "aten::mm", us: 600 },
    { op: "aten::index", inputs: [tensor(ROWS), null], us: 200 },
  ]);
  assert.deepEqual(
    rows.slice(1).map((row) => [row.flops, row.bytes, row.efficiency]),
    Array(3).fill([null, null, null]),
  );
  assert.equal(share, 50);
  assert.match(
    note,
    /^50% .* 30% is not.*--rules.* 15% is not.*record_shapes=True.* 5% is not.*indices/,
  );
});

test("a lookup is charged its rows, and an Inductor kernel its loop, never the table", () => {
  const [words, ids] = [tensor([200_000, 1024]), tensor([8], "int")];
  assert.equal(
    rowOf({ op: "aten::index_select", inputs: [words, 0, ids], us: 5 }).bytes,
    64 + 2 * 16384,
  );
  assert.equal(
    rowOf({
      op: "triton_poi_fused_embedding_0",
      inputs: [ids, words, tensor([8, 1024]), 8192],
      us: 5,
    }).bytes,
    64 + 2 * 16384,
  );
});

test("attention's mask is found where each version of PyTorch has it", () => {
  const q = tensor([1, 1024, 8, 64]);
  const flops = (...rest) =>
    rowOf({
      op: "aten::_efficient_attention_forward",
      inputs: [q, q, q, null, null, null, ...rest],
      us: 90,
    }).flops;
  assert.deepEqual(
    [flops(null, null, 0, 0, true), flops(null, 0, 0, true), flops(null, 0, 1, false)],
    [2 ** 31, 2 ** 31, 2 ** 30],
  );
});

test("beating the limit is explained by the cache, or else shown as it is", () => {
  const cached = rowOf(unary("relu", 8, [8_000_000]));
  assert.deepEqual([cached.efficiency, cached.headroom_ns], [null, 0]);
  assert.match(cached.note, /cache/);
  assert.match(
    rowOf({ op: "aten::mul", inputs: [tensor(ROWS), tensor(ROWS)], us: 360 }).note,
    /same data twice/,
  );
  const impossible = rowOf(large(FLOOR_US / 2));
  near(impossible.efficiency, 200);
  assert.match(impossible.note, /formula or the peaks are wrong/);
});

test("fp32 has the tensor cores' peak only where the kernel's name says so", () => {
  const square = tensor([8192, 8192], "fp32");
  const of = (kernel) => rowOf({ op: "aten::mm", inputs: [square, square], us: 20_000, kernel });
  near(of("ampere_sgemm_128x128_nn").floor_ns, 2 ** 40 / 67e3);
  near(of("sm90_xmma_gemm_f32f32_tf32f32_f32_nn").floor_ns, 2 ** 40 / 494.5e3);
});

test("layers that are quicker than their like have a sliding window, and no model", () => {
  const pool = tensor([9000, 16, 8, 128]);
  const layer = (us) => ({
    op: "_vllm_fa2_C::varlen_fwd",
    inputs: [tensor([32, 32, 128]), pool, pool],
    us,
  });
  const annotation =
    "execute_32_context_0(sq0sk0sqsq0sqsk0)_generation_32(sq32sk32000sqsq32sqsk32000)";
  const { rows } = table([100, 45, 101, 44, 99, 10].map(layer), { annotation });
  assert.deepEqual(
    rows.map((row) => [row.calls, row.bytes === null]),
    [
      [3, false],
      [3, true],
    ],
  );
});

test("a GPU is known by its name and size, or without a name by its size", () => {
  const gpuOf = (device) => table([large(9000)], { device: { ...H100, ...device } }).gpu?.name;
  const a100 = { computeMajor: 8, numSms: 108 };
  assert.equal(gpuOf({ name: "NVIDIA H100 PCIe", numSms: 114 }), "H100 PCIe");
  assert.equal(
    gpuOf({ ...a100, name: "NVIDIA A100-SXM4-40GB", totalGlobalMem: 42.3e9 }),
    "A100 SXM 40GB",
  );
  assert.equal(gpuOf({ name: "", computeMinor: 4, numSms: 304, totalGlobalMem: 206e9 }), "MI300X");
  assert.equal(
    gpuOf({ name: "NVIDIA H100 80GB HBM3 MIG 1g.10gb", numSms: 16, totalGlobalMem: 10e9 }),
    undefined,
  );
});

test("an unknown GPU has rates only, until --gpu or --rules gives its peaks", () => {
  const options = { device: { ...H100, name: "Acme X9" } };
  const { rows, note } = table([large(9000)], options);
  assert.deepEqual([Math.round(rows[0].tflop_s), rows[0].efficiency], [122, null]);
  assert.match(note, /No peaks are known for Acme X9/);
  const peaksOf = (parameters) => {
    const { gpu } = table([large(9000)], options, parameters);
    return [gpu.tflop_s.bf16, gpu.memory_gb_s];
  };
  assert.deepEqual(peaksOf({ gpu: "h100" }), [989, 3350]);
  assert.deepEqual(peaksOf({ gpu: "NVIDIA A100-SXM4-80GB" }), [312, 2039]);
  assert.deepEqual(peaksOf({ gpu: "MI300X" }), [1307, 5300]);
  assert.deepEqual(
    peaksOf({ rules: scratchFile("r.tsv", "gpu\tbf16\tmemory_gb_s\r\nAcme X9\t500\t2000\r\n") }),
    [500, 2000],
  );
  assert.match(refusal(operatorTrace([large(9000)]), { gpu: "Z1" }), /no peaks .* "Z1".*H100 SXM/);
});

test("a new operator is one row, and a wrong one is refused by name", () => {
  const trace = operatorTrace([{ op: "mine::scan", inputs: [tensor([10, 20]), 3], us: 9 }]);
  const rules = (flops) =>
    scratchFile("r.tsv", `operator\tfamily\tflops\treads\nmine::sc*\tscan\t${flops}\tbytes(0)\n`);
  const [row] = tableRows(trace, "roofline", { rules: rules("(arg(1) - 1) * dim(0,-1) + 8/4") });
  assert.deepEqual([row.family, row.flops, row.bytes], ["scan", 42, 400]);
  for (const wrong of ["sise(0)", "dim(0)", "2*(3", "2 3", "size(0,1)", "(".repeat(9999)])
    assert.match(
      refusal(trace, { rules: rules(wrong) }),
      /the operator mine::sc\*: .* at character/,
    );
  assert.match(
    refusal(trace, { rules: scratchFile("r.tsv", "gpu\tbf16\nX\tfast\n") }),
    /"fast" is not a positive number/,
  );
});

test("absurd shapes leave work unmodelled", () => {
  const shapes = [
    [
      [-1, 4],
      [4, 4],
    ],
    [
      [1e17, 1e17],
      [1e17, 1e17],
    ],
    [["a"], []],
    [Array(99).fill(2), 7],
    [],
  ];
  const calls = shapes.map((dims) => large(10, { args: { "Input Dims": dims } }));
  assert.deepEqual(new Set(table(calls).rows.map((row) => row.flops)), new Set([null]));
});

test("findings rank by headroom, and a kernel near its limit is none", () => {
  const calls = [large(3000), unary("relu", 2400)];
  const found = findings(calls, "kernel-headroom");
  assert.deepEqual(
    found.map(({ title }) => title.split(" ")[0]),
    ["aten::relu", "aten::mm"],
  );
  near(found[1].at_stake_ns, 1000 * (3000 - FLOOR_US / 0.7));
  assert.match(found[1].evidence, /366.5 TFLOP\/s, 37% of the peak/);
  assert.deepEqual(findings(calls, "dominant-kernel"), []);
  assert.deepEqual(analyze(operatorTrace([large(1700), unary("relu", 400)])).findings, []);
  assert.equal(findings([{ op: "aten::mm", us: 1700 }], "dominant-kernel").length, 1);
});

test("a hand-written norm should be fused, and the same operators apart should not", () => {
  const [x, scale] = [tensor(ROWS), tensor([ROWS[0], 1])];
  const norm = [
    { op: "aten::pow", inputs: [x, 2], us: 380 },
    { op: "aten::mean", inputs: [x, [-1], true], us: 190 },
    { op: "aten::rsqrt", inputs: [scale], us: 2 },
    { op: "aten::mul", inputs: [x, scale], us: 380 },
    { op: "aten::add", inputs: [x, tensor([ROWS[1]]), 1], us: 380 },
  ].map((call) => ({ ...call, site: "model.py(7): norm" }));
  const [finding] = findings([...norm, large(1700)], "fusable-run");
  assert.equal(finding.site, "model.py:7 norm");
  assert.match(finding.evidence, /pow, mean, rsqrt, mul, add/);
  near(finding.at_stake_ns, (1332e3 * 4) / 7);
  const withoutLines = norm.map((call) => ({ ...call, site: undefined }));
  near(findings([...withoutLines, large(1700)], "fusable-run")[0].saved_ns, finding.saved_ns);
  const twins = [
    norm.flatMap((call) => [call, large(1700)]),
    norm.map((call, line) => ({ ...call, site: `model.py(${line}): f` })),
    Array(5).fill(norm[0]),
  ];
  for (const twin of twins) assert.deepEqual(findings(twin, "fusable-run"), []);
});

test("the headline gives the step against its floor, once most of it is modelled", () => {
  const { headline, summary } = analyze(operatorTrace([large(2000)], { steps: 4 }));
  assert.match(
    headline,
    /^A step takes 2.0\d ms; this GPU could do the work in 1.11 ms, bound by compute\./,
  );
  near(summary.compute_utilization, (100 * FLOOR_US) / 2000);
  assert.doesNotMatch(
    analyze(operatorTrace([large(2000), { op: "mine::scan", us: 2000 }], { steps: 4 })).headline,
    /could do/,
  );
});

test("each kernel has its efficiency", () => {
  const rows = tableRows(operatorTrace([large(2000), { op: "mine::scan", us: 9 }]), "kernels");
  assert.deepEqual(
    rows.map((row) => row.efficiency && Math.round(row.efficiency)),
    [56, null],
  );
});

test("a comparison tells more work from the same work done less efficiently", () => {
  const trace = (call) => operatorTrace([call], { steps: 8 });
  const cause = (call) =>
    JSON.parse(output(["compare", trace(large(2000)), trace(call), "--format=json"])).causes[0];
  assert.match(cause(large(3000)).detail, /same work, less efficiently \(56% → 37%\)/);
  const { work, detail } = cause(product(12288, 8192, 8192, 3000));
  assert.deepEqual([work.amount, work.efficiency], ["more", "same"]);
  assert.match(detail, /more work \(1.50× the FLOPs\), as efficiently/);
});

const real = (name, folder = "torch") =>
  analyze(corpus(folder, `${name}.json.gz`), { table: "roofline" });
const replayed = (name) =>
  analyze(corpus("torch", `${name}.json.gz`), {
    table: "roofline",
    mapping: corpus("speed-of-light", `${name}.capture.json.gz`),
  });

function expectWork({ rows }, chosen, calls, flops, us) {
  const own = rows.filter((row) => chosen.test(`${row.family} ${row.op} ${row.shapes}`));
  assert.equal(sum(own, "calls"), calls);
  near(sum(own, "flops"), flops);
  near(sum(own, "total_ns"), us * 1000);
  return own[0];
}

function expectCovered({ rows }) {
  const launched = rows.filter((row) => !/launch was not recorded/.test(row.note));
  assert.ok(
    sum(
      launched.filter((row) => row.bytes !== null),
      "total_ns",
    ) >=
      0.9 * sum(launched, "total_ns"),
  );
  assert.deepEqual(
    rows.filter((row) => row.efficiency > 100),
    [],
  );
}

test("real traces have the expected work", needsCorpus, () => {
  const [bert, prefill, block] = [
    real("bert-h100"),
    real("sglang-mi300x-prefill"),
    real("compiled-block-mi300x", "speed-of-light"),
  ];
  expectWork(bert, /^gemm/, 26, 8_029_194_240, 197.598);
  expectWork(bert, /^attention/, 4, 162_865_152, 37.408);
  expectWork(prefill, /^gemm/, 145, 213_392_645_160_960, 420_306);
  expectWork(block, /^gemm/, 7, 4_398_046_511_104, 8030);
  expectWork(block, /^attention/, 1, 1_099_511_627_776, 3684);
  [bert, prefill, block, real("resnet-ddp-mi300x", "speed-of-light")].forEach(expectCovered);
});

test("so have real graph replays, with their captures", needsCorpus, () => {
  const [sglang, vllm] = [replayed("sglang-mi300x-decode"), replayed("vllm-rocm-fullgraph")];
  near(
    expectWork(sglang, /aten::mm .*4096, 24576/, 36, 36 * 6_442_450_944, 2417.66).bytes,
    36 * 203_161_600,
  );
  near(
    expectWork(sglang, /^attention/, 36, 36 * 537_149_440, 2127.86).bytes,
    36 * 128.57 * 2 ** 20,
  );
  near(expectWork(vllm, /aten::addmm .*2880, 5120/, 24, 24 * 943_718_400, 387.01).gb_s, 1860);
  [sglang, vllm].forEach(expectCovered);
});

test(
  "a real step's floor leaves out the wait for work from before the recording",
  needsCorpus,
  () => {
    const mapping = corpus("speed-of-light", "sglang-mi300x-decode.capture.json.gz");
    const trace = corpus("torch", "sglang-mi300x-decode.json.gz");
    const { headline, findings } = analyze(trace, { mapping });
    assert.match(headline, /^A decode step takes 10\.5 ms; .* in 3\.88 ms, bound by memory/);
    assert.match(headline, /busy for 93% of 10\.5 ms.* leaves out a wait of 463 ms/);
    assert.equal(tableRows(trace, "steps")[0].step_ns.toPrecision(3), "1.05e+7");
    assert.doesNotMatch(JSON.stringify(findings), /474 ms|too incomplete/);
  },
);

test("a graph's capture, which does no work, has no floor", needsCorpus, () => {
  const { headline } = analyze(corpus("speed-of-light/sglang-mi300x-decode.capture.json.gz"));
  assert.match(headline, /^The GPU was busy/);
});

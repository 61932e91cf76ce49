// What perfdeck reads from the names of kernels, annotations and Python frames.
import assert from "node:assert/strict";
import { test } from "node:test";
import { analyze, output, scratchFile, tableRows, testData } from "../support/cli.mjs";
import { frame, kernel, launch, operator, range, traceFile } from "../support/events.mjs";
import { pick } from "../support/rows.mjs";
import { seededRandom } from "../support/synthetic-trace-cluster.mjs";

const fault = (name) => testData("faults/traces", `${name}.json`);
const ofNames = (names) =>
  traceFile(names.map((name, i) => kernel(name, 1000 * i, names.length - i)));

const CATEGORIES = {
  communication: [
    "ncclSymkDevKernel_AllReduce_AGxLL_R_sum_f32(ncclSymkDevWorkArgs4K)",
    "mscclKernel_Sum_hip_bfloat16_LL_false",
    "void deep_ep::elastic::hybrid_dispatch_impl<8>(void*)",
    "void mori::moe::EpCombineInterNodeV1Kernel<hip_bfloat16>(Args)",
    "void (anonymous namespace)::dispatchKernel<10, true, true>(int*)",
    "void userbuffers_fp16_sum_inplace_gpu_mc_rs<8>(int)",
    "void flashinfer::trtllm_mnnvl_allreduce::twoshotAllreduceKernel<8>(float*)",
    "_ZN5aiter26cross_device_reduce_2stageIDF16bLi8EEEvPNS_8RankDataE",
  ],
  moe: [
    "void deep_ep::layout::get_dispatch_layout<256, 4, 8>(long const*)",
    "_matmul_ogs_NNT_bf16xbf16xmxfp4_16x128x256x1_swiglu",
    "void vllm::moe::topkGating<8, 128>(float const*)",
  ],
  attention: [
    "_fwd_grouped_kernel_stage1",
    "triton_tem_fused_flex_attention_0",
    "bwd_kernel_dk_dv",
  ],
  hybrid_linear: ["chunk_gated_delta_rule_fwd_kernel_h_blockdim64", "_causal_conv1d_update_kernel"],
  conv: ["miopenSp3AsmConv_v30_3_1_gfx9_fp32_f2x3_stride1", "igemm_wrw_gtcx3_nhwc_bf16_bx0"],
  gemm: [
    "triton_tem_fused_all_gather_into_tensor_mm_3",
    "void sgemm<nccl::Allocator>(float*)",
    "void dot_kernel<float, 128, 0>(cublasDotParams)",
    "void MatrixMulCUDA<32>(float*)",
    "batched_matrix_multiplication_128x128",
  ],
  norm: [
    "void sglang::gemma_rmsnorm_kernel<half>(half*)",
    "std::enable_if<T2>(int)0&&ok<T1>::exists, void>::type vllm::rms_norm_kernel<(int)8>(T1 *)",
    "std::enable_if<T1<(int)4, void>::type layer_norm_kernel<(int)2>(float *)",
    "triton_red_fused_add_addmm_all_reduce_mean_pow_rsqrt_2",
  ],
  rope: ["void vllm::rotary_embedding_kernel<c10::BFloat16, true>(long const*)"],
  memory: [
    "void vllm::reshape_and_cache_flash_kernel<__nv_bfloat16, (vllm::Fp8KVCacheDataType)1>(int)",
    "void vllm::concat_and_cache_mla_kernel<float>(float*)",
  ],
  quantize: ["void fbgemm_gpu::_compute_FP8_quantize_cuda_kernel<float>(float*)"],
  optimizer: [
    "void at::native::multi_tensor_apply_kernel<at::native::FusedAdamMathFunctor<float> >()",
    "ApplyGradientDescent",
  ],
  embedding: ["void split_embedding_backward_codegen_rowwise_adagrad_unweighted_kernel<float>()"],
  activation: [
    "void at::native::vectorized_elementwise_kernel<4, at::native::GeluCUDAKernelImpl>()",
  ],
  elementwise: [
    "loop_convert_fusion",
    "void Eigen::internal::EigenMetaKernel<Eigen::TensorEvaluator<float>, int>(int)",
    "triton_poi_fused__scaled_dot_product_flash_attention_cat_view_4",
  ],
  other: ["void solve<cutlass::bfloat16_t, Fp8Traits>(float*)", "HadamardTransformKernel"],
};

test("a category follows the function's name, and not its template arguments", () => {
  const cases = Object.entries(CATEGORIES).flatMap(([category, names]) =>
    names.map((name) => [name, category]),
  );
  const rows = tableRows(ofNames(cases.map(([name]) => name)), "kernels");
  assert.deepEqual(
    rows.map((row, i) => [cases[i][0], row.category]),
    cases,
  );
});

test("a user's rule looks in the whole name unless it says otherwise", () => {
  const rules = scratchFile(
    "rules.tsv",
    "category\tkeywords\tin\nours\tAcmeTraits\nboth\tzap&zip\tfunction\n",
  );
  const names = ["void gemm<AcmeTraits>()", "zip_zap", "void zap_zap<zip>()"];
  assert.deepEqual(pick(tableRows(ofNames(names), "kernels", { rules }), "category").flat(), [
    "ours",
    "both",
    "other",
  ]);
});

test("mangled names get a short name, also where the demangler gives up", () => {
  const expected = {
    _ZN5aiter11scale_rows_IDF16bLi256EEEvPT_: "scale_rows_",
    _Z9half_normIDF16_EvPT_: "half_norm",
    _ZN7sgl_hip12_GLOBAL__N_19gate_rowsIfTnPFT_RKS2_EXadL_Z4siluIfES2_S4_EEEEvPS2_: "gate_rows",
    [`_ZN7ck_tile6kentryILi2ENS_7FmhaFwdI${"Lb1E".repeat(400)}EEEEvv`]: "FmhaFwd",
    "void ck_tile::kentry<ck_tile::gfx950_t, 1, ck_tile::FmhaBwd<float> >": "FmhaBwd",
    _Z999broken: "_Z999broken",
    _Z: "_Z",
  };
  const rows = tableRows(ofNames(Object.keys(expected)), "kernels");
  assert.deepEqual(pick(rows, "name", "short_name"), Object.entries(expected));
});

test("an expert-parallel exchange is communication, and Inductor's namesake is not", () => {
  const exposed = (name) => {
    const [row] = tableRows(fault(name), "breakdown");
    return [row.communication_ns - row.communication_under_compute_ns, row.busy_ns];
  };
  const found = (name) =>
    analyze(fault(name)).findings.some((f) => f.code === "exposed-communication");
  assert.deepEqual(exposed("expert-parallel-namespace"), [2_400_000, 4_000_000]);
  const [exchange_ns, busy_ns] = exposed("moe-all-to-all");
  assert.equal(exchange_ns * 3, busy_ns);
  assert.equal(exposed("inductor-name-has-all-reduce")[0], 0);
  assert.deepEqual(
    ["expert-parallel-namespace", "moe-all-to-all", "inductor-name-has-all-reduce"].map(found),
    [true, true, false],
  );
});

test("TensorRT-LLM's steps are read by their requests, not their tokens", () => {
  assert.deepEqual(pick(tableRows(fault("trtllm-steps-2026"), "steps"), "stage", "batch_size"), [
    ["extend", 2],
    ["mixed", 32],
    ...Array(6).fill(["decode", 32]),
  ]);
});

test("an iteration of speculative decoding is one decode step", () => {
  const [prefill, ...decodes] = tableRows(fault("sglang-speculative"), "steps");
  assert.deepEqual([prefill.stage, Math.round(prefill.step_ns / 1e6)], ["extend", 20]);
  assert.deepEqual(
    pick(decodes.slice(1), "stage", "batch_size", "step_ns", "activities"),
    Array(7).fill(["decode", 8, 9_800_000, 2]),
  );

  const iteration = (ts) => [
    range("draft", ts, 10),
    range("step[DECODE bs=4]", ts + 1, 4),
    launch("draft_kernel", ts + 2, ts + 5, 5),
    range("step[VERIFY bs=4]", ts + 20, 10),
    launch("verify_kernel", ts + 21, ts + 25, 30),
    range("draft_extend", ts + 60, 10),
    launch("extend_kernel", ts + 61, ts + 65, 5),
  ];
  const path = traceFile([0, 100, 200].flatMap(iteration));
  assert.deepEqual(
    pick(tableRows(path, "steps"), "stage", "activities"),
    Array(3).fill(["decode", 3]),
  );
  assert.equal(tableRows(path, "kernels", { stage: "decode" }).length, 3);
});

test("a stray word sets no stage", () => {
  assert.deepEqual(
    pick(tableRows(fault("jpeg-decode-range"), "steps"), "stage").flat(),
    Array(4).fill("none"),
  );
  const expected = {
    extend: ["llama_prefill", "forward_extend"],
    decode: ["llama_decode", "model.decode bs=4"],
    none: ["vae.decode", "decode_boxes", "extend_features", "prefill+decode", "draft_extend"],
  };
  const events = Object.values(expected)
    .flat()
    .flatMap((name, i) => [range(name, 20 * i, 10), launch(name, 20 * i + 1, 20 * i + 5, 5)]);
  const namesIn = (path, stage) => pick(tableRows(path, "kernels", { stage }), "name").flat();
  for (const [stage, names] of Object.entries(expected))
    assert.deepEqual(namesIn(traceFile(events), stage), names);
  const named = (file) => namesIn(traceFile([kernel("k", 0, 1)], {}, file), "decode");
  assert.deepEqual([named("qwen3-h100-decode.json"), named("video_decode.json")], [["k"], []]);
});

test("the operator gives the category where the name says little", () => {
  const path = traceFile([
    operator("aten::cudnn_convolution", 0, 10),
    launch("fft2d_r2c_32x32", 1, 20, 3),
    launch("ampere_sgemm_128x64_nn", 3, 30, 2),
    launch("fft2d_c2r_32x32", 12, 40, 1),
  ]);
  assert.deepEqual(pick(tableRows(path, "kernels"), "category").flat(), ["conv", "gemm", "other"]);
});

test("kernels that share a short name are shown apart", () => {
  const tuned = (tile) =>
    `Cijk_Alik_Bljk_BBS_BH_Bias_HA_S_SAV_UserArgs_${tile}_${"LDSB1_".repeat(30)}WG32`;
  const expected = {
    nvjet_tst_128x64_64x8_TNT: "cuBLASGemm [128x64]",
    nvjet_tst_64x64_64x8_TNT: "cuBLASGemm [64x64 TNT]",
    nvjet_tst_64x64_64x8_NNT: "cuBLASGemm [64x64 NNT]",
    "void each<4, at::Gelu<float> >": "each [Gelu]",
    "void each<4, at::Silu<float> >": "each [Silu]",
    [tuned("MT128x256")]: "Cijk_Alik_Bljk_BBS_BH_Bi… [MT128x256]",
    [tuned("MT64x32")]: "Cijk_Alik_Bljk_BBS_BH_Bi… [MT64x32]",
    alone: "alone",
  };
  const path = ofNames(Object.keys(expected));
  assert.deepEqual(pick(tableRows(path, "kernels"), "name", "label"), Object.entries(expected));
  const printed = output(["analyze", path, "--table=kernels"]);
  for (const label of Object.values(expected)) assert.ok(printed.includes(label), printed);

  const random = seededRandom(7);
  const part = () => ["1", "12", "a::b", "c::b", "é", "x_y", "(int)1"][Math.floor(random() * 7)];
  const names = new Set(
    Array.from({ length: 400 }, () => `void k<${Array.from({ length: 5 }, part)}>`),
  );
  assert.equal(
    new Set(pick(tableRows(ofNames([...names]), "kernels"), "label").flat()).size,
    names.size,
  );
});

/** A launch of `name` under frames that are given from the outermost in. */
const under = (frames, name, ts, dur) => [
  ...frames.map((text, depth) => frame(text, ts + depth, 100 - 2 * depth)),
  ...launch(name, ts + 50, ts + 60, dur),
];
const sitesOf = (path, parameters) =>
  Object.fromEntries(pick(tableRows(path, "kernels", parameters), "name", "site"));

test("a source line is the user's or the model's, whatever lies below it", () => {
  assert.equal(
    sitesOf(fault("user-line-behind-torch-frames")).gemm_kernel,
    "home/me/train.py:10 train_step",
  );
  const wrappers = [
    "/opt/sglang/python/sglang/srt/utils/kernel_shape_profiler.py(302): impl",
    "/usr/lib/python3.12/contextlib.py(81): inner",
    "/data/venv/lib/python3.12/site-packages/flashinfer/norm.py(40): rmsnorm",
    `/tmp/cache/ov/c${"o".repeat(51)}.py(25): call`,
    ...Array(20).fill("torch/nn/modules/module.py(1750): _call_impl"),
    "<built-in function linear>",
  ];
  const path = traceFile([
    under(["/Users/me/run.py(1): main", "model.py(7): forward", ...wrappers], "a", 0, 3),
    under(["torch/optim/adam.py(9): step", "torch/_ops.py(1): __call__"], "b", 200, 2),
    under(["run.py(1): main", "acme/kernels/mm.py(3): mm"], "c", 400, 1),
  ]);
  assert.deepEqual(sitesOf(path), {
    a: "model.py:7 forward",
    b: "torch/optim/adam.py:9 step",
    c: "acme/kernels/mm.py:3 mm",
  });
  const rules = scratchFile("rules.tsv", "source\tkeywords\nlibrary\t^acme/kernels/\n");
  assert.equal(sitesOf(path, { rules }).c, "run.py:1 main");
});

test("a kernel's line accounts for at least half of its time", () => {
  const lines = ["q.py(1): q", "k.py(1): k", "v.py(1): v"];
  const path = traceFile([
    under(["vllm/model.py(1): rare"], "skewed", 0, 1),
    under(["torch/nn/functional.py(1): often"], "skewed", 200, 39),
    ...lines.map((line, i) =>
      under(["run.py(1): main", "block.py(5): forward", line], "spread", 400 + 200 * i, 10),
    ),
    ...lines.map((line, i) => under([line], "scattered", 1000 + 200 * i, 5)),
  ]);
  assert.deepEqual(pick(tableRows(path, "kernels"), "name", "site", "site_share", "site_count"), [
    ["skewed", "torch/nn/functional.py:1 often", 97.5, 2],
    ["spread", "block.py:5 forward", 100, 3],
    ["scattered", null, null, 3],
  ]);
});

test("a backward kernel takes its forward operator's line", () => {
  const onAutograd = (events) =>
    events.flat().map((event) => (event.pid === 100 ? { ...event, tid: 200 } : event));
  const flow = (ph, ts) => ({
    ph,
    cat: "fwdbwd",
    name: "fwdbwd",
    id: 1,
    pid: 100,
    tid: 100,
    ts,
    bp: "e",
  });
  const node = (name, ts, args) => [
    operator(`autograd::engine::evaluate_function: ${name}`, ts, 50, args),
    operator(name, ts + 1, 48, args),
  ];
  const path = traceFile([
    frame("train.py(3): step", 0, 1000),
    frame("model.py(10): attend", 10, 30),
    operator("aten::matmul", 20, 10),
    flow("s", 20),
    frame("model.py(20): project", 50, 30),
    operator("aten::linear", 60, 10, { "Sequence number": 7 }),
    onAutograd([
      node("MmBackward0", 100),
      flow("f", 101),
      operator("aten::mm", 110, 10),
      launch("by_flow", 111, 120, 4),
      frame("model.py(30): recompute", 125, 20),
      operator("aten::relu", 130, 10),
      launch("recomputed", 131, 140, 3),
      node("AddmmBackward0", 200, { "Sequence number": 7 }),
      launch("by_number", 211, 220, 2),
      node("torch::autograd::AccumulateGrad", 300),
      launch("nccl_all_reduce", 311, 320, 1),
    ]),
  ]);
  assert.deepEqual(sitesOf(path), {
    by_flow: "model.py:10 attend",
    recomputed: "model.py:30 recompute",
    by_number: "model.py:20 project",
    nccl_all_reduce: "train.py:3 step",
  });
});

test("fusion advice fits the vendor, and is not for what the trace already uses", () => {
  const candidates = (path) =>
    tableRows(path, "fusion", { framework: "sglang" })
      .filter((row) => !row.in_use)
      .map((row) => row.pattern);
  const onNvidia = fault("rocm-fusion-advice-on-nvidia");
  assert.deepEqual(candidates(onNvidia), []);
  assert.doesNotMatch(JSON.stringify(analyze(onNvidia).findings), /AITER|ROCm/);

  const on = (name, decodeKernel) =>
    traceFile(
      [
        range("prefill", 0, 10),
        launch("all_reduce_two_shot_kernel", 1, 20, 30),
        launch("FusedAddRMSNormKernel", 3, 50, 10),
        range("decode", 100, 10),
        launch(decodeKernel, 101, 120, 10),
      ],
      { deviceProperties: [{ id: 0, name }], distributedInfo: { rank: 0, world_size: 2 } },
    );
  assert.deepEqual(candidates(on("NVIDIA H100", "gemm")), ["FlashInfer unified allreduce_fusion"]);
  assert.deepEqual(candidates(on("AMD Instinct MI300X", "gemm")), ["AITER allreduce fusion"]);
  assert.deepEqual(candidates(on("NVIDIA H100", "allreduce_fusion_kernel_oneshot_lamport")), []);
  assert.deepEqual(candidates(on("AMD Instinct MI300X", "our_allreduce_rmsnorm")), []);
});

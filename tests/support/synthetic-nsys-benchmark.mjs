// A made-up layer-wise benchmark of one mixture-of-experts layer, and the same layer in serving.
// The demo's export is written by:
//   node tests/support/synthetic-nsys-benchmark.mjs fixtures/nsight/synthetic-layer-benchmark.sqlite.gz
import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { Program } from "./synthetic-nsys.mjs";
import { seededRandom } from "./synthetic-trace-cluster.mjs";

export const BATCH_SIZES = [1, 16, 64];
export const CACHE_LENGTHS = [1024, 8192];
export const WARMUP = 2;
export const RUNS = 10;

const MARKER = "layer_wise_benchmarks";
const NORM = "void fusedAddRmsNormKernel<__nv_bfloat16>(__nv_bfloat16 *, int, float)";
const GEMM = "nvjet_tst_128x8_64x12_2x1_v_bz_TNT";
const SILU =
  "void at::native::vectorized_elementwise_kernel<(int)8, at::native::silu_kernel<c10::BFloat16>>(int, T2)";
const ADD =
  "void at::native::vectorized_elementwise_kernel<(int)8, at::native::CUDAFunctor_add<c10::BFloat16>>(int, T2)";
const GROUPED_GEMM =
  "void cutlass::device_kernel<GemmUniversal<GroupProblemShape<int>, Sm90Mainloop>>(T1::Params)";

/** Launches one decoder layer. `time` turns microseconds into a function that gives nanoseconds. */
function decoderLayer(program, { batch, past }, time) {
  const kernel = (name, us, options) => program.kernel(name, time(us), { gap: 700, ...options });
  kernel(NORM, 5 + batch / 40);
  program.range("MLA", () => {
    kernel(GEMM, 24 + batch / 10);
    kernel("void applyMlaRopeKernel<__nv_bfloat16>(MlaParams)", 6 + batch / 30);
    kernel(
      "void flash_fwd_splitkv_mla_kernel<FlashTraits<576, 64>>(Params)",
      11 + (batch * past) / 2600,
    );
    if (batch < 64) kernel("void flash_fwd_splitkv_mla_combine_kernel<512>(Params)", 7);
    kernel(GEMM, 42 + batch / 8);
  });
  kernel(NORM, 5 + batch / 40);
  program.range("MoE", () => {
    program.range("Router", () => {
      kernel(batch === 1 ? "void routerGemvKernel<256>(float *)" : GEMM, 9 + batch / 20);
      kernel("void topkGatingKernel<8>(const float *, int *)", 6);
    });
    program.range("Experts", () => {
      kernel(GROUPED_GEMM, 38 + 21 * Math.sqrt(batch));
      kernel(SILU, 4 + batch / 12);
      kernel(GROUPED_GEMM, 21 + 11 * Math.sqrt(batch), { gap: -2000 }); // a dependent launch starts early
    });
    program.range("GatedMLP", () => [18, 11].forEach((us) => kernel(GEMM, us + batch / 16)));
    kernel(ADD, 3);
  });
  kernel("ncclDevKernel_AllReduce_Sum_bf16_RING_LL(ncclDevKernelArgsStorage)", 14 + batch / 3);
}

function timing(noise, factor = 1) {
  const random = seededRandom(1);
  return (us) => () => Math.round(us * 1000 * factor * (1 + noise * (random() - 0.5)));
}

/** With `graphs`, each problem is recorded once as a CUDA graph and then replayed. */
export function layerBenchmark({ graphs = false, noise = 0.04 } = {}) {
  const program = new Program();
  const time = timing(noise);
  const settings = {
    model: "synthetic-moe",
    warmup_times: WARMUP,
    run_times: RUNS - WARMUP,
    batch_size_list: BATCH_SIZES,
    seq_len_q_list: [1],
    seq_len_kv_cache_list: CACHE_LENGTHS,
  };
  program.range(`${MARKER} args ${JSON.stringify(settings)}`);
  for (const problem of BATCH_SIZES.flatMap((batch) =>
    CACHE_LENGTHS.map((past) => ({ batch, past })),
  )) {
    const spec = { batch_size: problem.batch, seq_len_q: 1, seq_len_kv_cache: problem.past };
    program.range(`${MARKER} problem_spec ${JSON.stringify(spec)}`);
    const layer = () => decoderLayer(program, problem, time);
    const run = graphs ? program.recordGraph(layer) : layer;
    program.repeat(RUNS, () =>
      program.range(`b=${problem.batch} s=1 past=${problem.past} NP1`, () => {
        program.range(`${MARKER} ignore`, () => program.kernel("flushL2Cache(char *)", 90_000));
        run();
      }),
    );
    program.synchronize();
  }
  return program.capture;
}

/** Serving iterations of layers 3 to 5, in which layer K takes K times as long as in the benchmark. */
export function servingTrace({ graphs = false, iterations = 8 } = {}) {
  const program = new Program();
  const model = () => {
    program.kernel(graphs ? "embeddingInGraph()" : "embedding()", 3000);
    for (const layer of [3, 4, 5]) {
      const time = timing(0, graphs ? layer : 2 * layer);
      program.range(`${MARKER} layer_idx ${layer}`, () =>
        decoderLayer(program, { batch: 16, past: 1024 }, time),
      );
    }
  };
  const step = graphs ? program.recordGraph(model) : model;
  program.range("[Executor] _forward_step 0: 16 ctx reqs, 0 gen reqs", () =>
    program.kernel("prefill()", 9000),
  );
  program.repeat(iterations, (index) =>
    program.range(`[Executor] _forward_step ${index + 1}: 0 ctx reqs, 16 gen reqs`, step),
  );
  return program.capture;
}

if (import.meta.url === pathToFileURL(process.argv[1]).href) {
  const path = layerBenchmark().write(process.argv[2]);
  if (path.endsWith(".gz")) writeFileSync(path, gzipSync(readFileSync(path)));
}

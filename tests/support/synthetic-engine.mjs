// Writes trtexec's files for an invented residual network. Its times are invented too.
// As a command: node tests/support/synthetic-engine.mjs FOLDER writes the demo's two backends.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { seededRandom } from "./synthetic-trace-cluster.mjs";

const BATCH = 8;
const RUNS = 200;
const LAUNCH_MS = 0.004;
const BYTES_PER_MS = 9e8;
const PRECISIONS = {
  fp32: { format: "Row major linear FP32", weights: "Float", bytes: 4 },
  fp16: {
    format: "Channel major FP16 format where channel % 8 == 0",
    weights: "Half",
    bytes: 2,
    macsPerMs: 6e10,
    tactic: "sm80_xmma_fprop_implicit_gemm_f16f16_f16f16_f16_nhwckrsc_nhwc_tensor16x8x16",
  },
  int8: {
    format: "Thirty-two wide channel vectorized row major Int8 format",
    weights: "Int8",
    bytes: 1,
    macsPerMs: 1.3e11,
    tactic: "sm80_xmma_fprop_implicit_gemm_interleaved_i8i8_i8i32_f32_nchw_tensor16x8x32",
  },
};

const sixDigits = (value) => Number(value.toPrecision(6));
const elementsOf = (tensor) => tensor.Dimensions.reduce((product, size) => product * size, 1);

export const tensor = (Name, Dimensions = [1, 16], precision = "fp16") => ({
  Name,
  Location: "Device",
  Dimensions,
  "Format/Datatype": PRECISIONS[precision]?.format ?? precision,
});

/** A layer's object. A tensor may be given by its name alone. */
export function layer(Name, LayerType, inputs = [], outputs = [], more = {}) {
  const tensors = (list) => list.map((item) => (typeof item === "string" ? tensor(item) : item));
  return { Name, LayerType, Inputs: tensors(inputs), Outputs: tensors(outputs), ...more };
}

/** A profile from [name, average ms] pairs. */
export function profile(averages, count = RUNS) {
  const total = averages.reduce((sum, [, ms]) => sum + ms, 0);
  const records = averages.map(([name, ms]) => ({
    name,
    timeMs: sixDigits(ms * count),
    averageMs: sixDigits(ms),
    medianMs: sixDigits(ms * 0.99),
    percentage: sixDigits((100 * ms) / total),
  }));
  return [{ count }, ...records];
}

/** A times file of back-to-back runs that take `computeMs` each. */
export function times(computeMs, { startMs = 200, copyMs = 0 } = {}) {
  let now = startMs;
  return computeMs.map((ms) => {
    const start = now;
    now += ms + copyMs;
    const record = {
      startEnqMs: start,
      endEnqMs: start + 0.05,
      startH2dMs: start,
      startComputeMs: start + copyMs,
      endComputeMs: now,
      endD2hMs: now,
      h2dMs: copyMs,
      computeMs: ms,
      d2hMs: 0,
      latencyMs: ms + copyMs,
    };
    return Object.fromEntries(Object.entries(record).map(([key, at]) => [key, sixDigits(at)]));
  });
}

function network(precision) {
  const layers = [];
  const averages = [];
  function add(nodes, type, inputs, shape, { as = precision, macs = 0, ...more } = {}) {
    const name = nodes.join(" + ");
    const output = tensor(`${nodes.at(-1)}_output_0`, shape, as);
    const Metadata = nodes.map((node) => `[ONNX Layer: ${node}]`).join("\x1e");
    const described = { StreamId: 0, Metadata: type === "Reformat" ? "" : Metadata, ...more };
    layers.push(layer(name, type, inputs, [output], described));
    const bytes = 2 * elementsOf(output) * PRECISIONS[as].bytes;
    averages.push([
      name,
      LAUNCH_MS + bytes / BYTES_PER_MS + macs / PRECISIONS[precision].macsPerMs,
    ]);
    return output;
  }
  function convolve(nodes, inputs, channels, size, kernel, as) {
    const Count = channels * inputs[0].Dimensions[1] * kernel * kernel;
    return add(nodes, "CaskConvolution", inputs, [BATCH, channels, size, size], {
      as,
      macs: BATCH * size * size * Count,
      ParameterType: "Convolution",
      Kernel: [kernel, kernel],
      Groups: 1,
      Weights: { Type: PRECISIONS[precision].weights, Count },
      TacticName: PRECISIONS[precision].tactic,
    });
  }
  function reformat(input, name, as) {
    const Origin = as === "int8" ? "QDQ" : "REFORMAT";
    return add([name], "Reformat", [input], input.Dimensions, { as, Origin });
  }
  return { layers, averages, add, convolve, reformat };
}

/** In INT8 the residual additions are left unquantised, which costs a reformat for each block. */
function addBlock(net, input, index, stage, precision) {
  const [channels, size] = [64 * 2 ** stage, 56 / 2 ** stage];
  const node = (name) => `/blocks.${index}/${name}`;
  const first = net.convolve([node("conv1/Conv"), node("Relu")], [input], channels, size, 3);
  const widens = input.Dimensions[1] !== channels;
  const skip = widens ? net.convolve([node("downsample/Conv")], [input], channels, size, 1) : input;
  const nodes = [node("conv2/Conv"), node("Add"), node("Relu_1")];
  const sum = net.convolve(nodes, [first, skip], channels, size, 3, "fp16");
  return precision === "int8" ? net.reformat(sum, node("QuantizeLinear"), "int8") : sum;
}

/**
 * The layer file, profile and times file of one backend. `slowdown(name)` multiplies a layer's time.
 */
export function residualEngine({ precision = "fp16", blocks = 8, slowdown = () => 1 } = {}) {
  const net = network(precision);
  const image = tensor("image", [BATCH, 3, 224, 224], "fp32");
  let last = net.reformat(
    image,
    "Reformatting CopyNode for Input Tensor 0 to /stem/Conv",
    precision,
  );
  last = net.convolve(["/stem/Conv", "/stem/Relu"], [last], 64, 112, 7);
  last = net.add(["/stem/MaxPool"], "CaskPooling", [last], [BATCH, 64, 56, 56]);
  for (let index = 0; index < blocks; index++) {
    last = addBlock(net, last, index, Math.floor((4 * index) / blocks), precision);
  }
  last = net.add(["/head/GlobalAveragePool"], "CaskPooling", [last], [BATCH, 512, 1, 1]);
  last = net.convolve(["/head/Gemm"], [last], 1024, 1, 1, "fp32");
  net.add(["/head/Flatten"], "NoOp", [last], [BATCH, 1024], { as: "fp32" });
  net.averages.at(-1)[1] = 0;

  const averages = net.averages.map(([name, ms]) => [name, ms * slowdown(name)]);
  const computeMs = 0.9 * averages.reduce((sum, [, ms]) => sum + ms, 0);
  const random = seededRandom(1);
  const runs = Array.from({ length: RUNS }, () => computeMs * (1 + 0.03 * random() ** 6));
  return {
    layers: { Layers: net.layers, Bindings: ["image", "/head/Flatten_output_0"] },
    profile: profile(averages),
    times: times(runs, { copyMs: 0.19 }),
  };
}

/** {file name: text} for scratch(), from {label: {layers, profile, times}}. */
export function engineFiles(backends) {
  const files = Object.entries(backends).flatMap(([label, parts]) =>
    Object.entries(parts).map(([role, contents]) => [
      `${role}_${label}.json`,
      typeof contents === "string" ? contents : JSON.stringify(contents).replaceAll("},{", "}\n,{"),
    ]),
  );
  return Object.fromEntries(files);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const backends = { fp16: residualEngine(), int8: residualEngine({ precision: "int8" }) };
  mkdirSync(process.argv[2], { recursive: true });
  for (const [name, contents] of Object.entries(engineFiles(backends))) {
    writeFileSync(join(process.argv[2], name), `${contents}\n`);
  }
}

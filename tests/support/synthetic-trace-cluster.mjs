// Simulates ranks that run one program: each has a host that queues work and a GPU that drains the
// queue, and collectives tie them together. Costs are given in microseconds, as a number or as a
// function of the rank; the clocks count nanoseconds.
import { KinetoFile } from "./synthetic-trace-kineto.mjs";

const NS_PER_US = 1000;
const COMPUTE_STREAM = 7;
const NCCL_STREAM = 20;
const LAUNCH_LATENCY_NS = 1500;
const KERNEL_GAP_NS = 900;
const FIRST_CLOCK_NS = 1_204_000_000_000_000;
const CLOCK_SPACING_NS = 3_141_592_653;
const WEIGHT_BYTES = 16_060_000_000;
const HOST_US = { frame: 0.45, operator: 1.8, call: 4.2, graph: 24 };

/** Uniform numbers in [0, 1) from a seed, by a counter and an integer hash. */
export function seededRandom(seed) {
  let counter = Math.imul(seed, 0x2c1b3c6d);
  return () => {
    counter = (counter + 0x9e3779b9) | 0;
    const mixed = Math.imul(counter ^ (counter >>> 16), 0x85ebca6b);
    const twice = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return ((twice ^ (twice >>> 16)) >>> 0) / 2 ** 32;
  };
}

/** A factor around 1, nearly normal with the given deviation. */
export function jitter(random, deviation) {
  return 1 + deviation * 2 * (random() + random() + random() - 1.5);
}

const valueFor = (value, rank) => (typeof value === "function" ? value(rank) : value);

class Rank {
  host = 0;
  computeEnd = 0;
  collectiveEnd = 0;
  stepFactor = 1;
  allocated = WEIGHT_BYTES;
  ids = { external: 0, correlation: 0, frame: 0 };
  operator = 0;
  frame = null;

  constructor(number, options) {
    const clockNs = FIRST_CLOCK_NS + number * CLOCK_SPACING_NS + options.clockShiftUs * NS_PER_US;
    this.number = number;
    this.options = options;
    this.faulty = options.ranks > 1 && number === options.faultRank;
    this.random = seededRandom(options.seed * 1009 + number);
    this.file = new KinetoFile(number, clockNs, options);
  }

  noisyNs(us) {
    return Math.round(valueFor(us, this) * NS_PER_US * jitter(this.random, this.options.noise));
  }

  spend(us) {
    this.host += Math.round(this.noisyNs(us) * this.options.hostBound);
  }

  call(name, us, blockedUntil = 0) {
    const start = this.host;
    const correlation = ++this.ids.correlation + 1_000_000;
    this.spend(us);
    if (blockedUntil > this.host) this.host = blockedUntil + LAUNCH_LATENCY_NS;
    const args = { "External id": this.operator || undefined, cbid: 211, correlation };
    this.file.interval("cuda_runtime", name, this.file.hostLane, start, this.host, args);
    this.file.flow("s", correlation, this.file.hostLane, start);
    return correlation;
  }

  nextStart() {
    return Math.max(this.host + LAUNCH_LATENCY_NS, this.computeEnd + KERNEL_GAP_NS);
  }

  activity(cat, name, stream, start, end, correlation, details) {
    const lane = this.file.streamLane(stream);
    const ids = { "External id": this.operator || undefined, device: this.number, context: 1 };
    this.file.interval(cat, name, lane, start, end, { ...ids, stream, correlation, ...details });
    this.file.flow("f", correlation, lane, start);
  }
}

export class Cluster {
  #graphLaunches = null; // each rank's correlation, while a graph replays
  #stepEnds = [];

  constructor(options) {
    this.options = options;
    this.ranks = Array.from({ length: options.ranks }, (_, number) => new Rank(number, options));
  }

  // Runs `body` inside a host interval. `open` returns a function that gives the interval's args.
  #nest(cat, name, hostUs, body, open) {
    if (this.#graphLaunches) return body();
    const opened = this.ranks.map((rank) => ({ rank, start: rank.host, close: open(rank) }));
    this.work(hostUs);
    body();
    this.work(hostUs / 2);
    for (const { rank, start, close } of opened) {
      const args = close();
      if (args) rank.file.interval(cat, name, rank.file.hostLane, start, rank.host, args);
    }
  }

  /** Nested Python frames, outermost first. */
  frames([name, ...inner], body = () => {}) {
    const enter = (rank) => {
      const args = { "Python parent id": rank.frame, "Python id": ++rank.ids.frame };
      rank.frame = args["Python id"];
      return () => {
        rank.frame = args["Python parent id"];
        return this.options.stacks && args;
      };
    };
    const rest = inner.length > 0 ? () => this.frames(inner, body) : body;
    this.#nest("python_function", name, HOST_US.frame, rest, enter);
  }

  operator(name, dims, body = () => {}) {
    const shapes = { "Input type": dims.map(() => "c10::BFloat16"), "Input Dims": dims };
    this.#nest("cpu_op", name, HOST_US.operator, body, (rank) => {
      const outer = rank.operator;
      const id = (rank.operator = ++rank.ids.external);
      return () => {
        rank.operator = outer;
        return { "External id": id, "Record function id": 0, ...(this.options.shapes && shapes) };
      };
    });
  }

  annotation(name, body) {
    const open = (rank) => () => ({ "External id": ++rank.ids.external });
    this.#nest("user_annotation", name, HOST_US.frame, body, open);
  }

  work(us) {
    for (const rank of this.ranks) rank.spend(us);
  }

  /** Keeps the host busy until its GPU has been idle for `us`, where that is above 0. */
  starve(us) {
    for (const rank of this.ranks.filter((rank) => valueFor(us, rank) > 0)) {
      const drained = Math.max(rank.host, rank.computeEnd, rank.collectiveEnd);
      rank.host = drained + rank.noisyNs(us);
    }
  }

  #launch(rank, call) {
    return this.#graphLaunches?.[rank.number] ?? rank.call(call, HOST_US.call);
  }

  /** The kernels of `body` are queued by one call. */
  graph(body) {
    this.#graphLaunches = this.ranks.map((rank) => rank.call("cudaGraphLaunch", HOST_US.graph));
    body();
    this.#graphLaunches = null;
  }

  kernel({ name, us, blocks, threads = 128, registers = 32, shared = 0 }) {
    for (const rank of this.ranks) {
      const work = rank.faulty ? this.options.unevenWork : 1;
      const slowness = rank.faulty ? this.options.slowGpu : 1;
      const correlation = this.#launch(rank, "cudaLaunchKernel");
      const start = rank.nextStart();
      rank.computeEnd = start + rank.noisyNs(us * work * slowness * rank.stepFactor);
      rank.activity("kernel", name, COMPUTE_STREAM, start, rank.computeEnd, correlation, {
        "registers per thread": registers,
        "shared memory": shared,
        grid: [Math.round(blocks * work), 1, 1],
        block: [threads, 1, 1],
      });
    }
  }

  /** A copy that involves pageable memory holds the host until it ends. */
  copy(name, bytes, us) {
    for (const rank of this.ranks) {
      const duration = rank.noisyNs(us);
      const blocks = name.includes("Pageable");
      const blockedUntil = blocks ? rank.nextStart() + duration : 0;
      const early = rank.nextStart();
      const correlation = rank.call("cudaMemcpyAsync", HOST_US.call, blockedUntil);
      const start = blocks ? early : rank.nextStart();
      rank.computeEnd = start + duration;
      rank.activity("gpu_memcpy", name, COMPUTE_STREAM, start, rank.computeEnd, correlation, {
        bytes,
        "memory bandwidth (GB/s)": Number((bytes / duration).toFixed(3)),
      });
    }
  }

  /** It ends on all ranks together, `us` after the last one joins. */
  allReduce(elements, us) {
    this.awaitCollective();
    const correlations = this.ranks.map((rank) => this.#launch(rank, "cudaLaunchKernelExC"));
    const starts = this.ranks.map((rank) => rank.nextStart());
    const end = Math.max(...starts) + this.ranks[0].noisyNs(us);
    const name = "ncclDevKernel_AllReduce_Sum_bf16_RING_LL(ncclDevKernelArgsStorage<4096ul>)";
    for (const [i, rank] of this.ranks.entries()) {
      rank.collectiveEnd = end + rank.noisyNs(0.4);
      rank.activity("kernel", name, NCCL_STREAM, starts[i], rank.collectiveEnd, correlations[i], {
        "registers per thread": 96,
        "shared memory": 103808,
        grid: [8, 1, 1],
        block: [544, 1, 1],
        "Collective name": "allreduce",
        "In msg nelems": elements,
        "Out msg nelems": elements,
        "Group size": this.ranks.length,
        dtype: "BFloat16",
        "Process Group Name": "0",
        "Process Group Description": "default_pg",
      });
    }
  }

  /** Later kernels wait for the latest collective. */
  awaitCollective() {
    for (const rank of this.ranks) rank.computeEnd = Math.max(rank.computeEnd, rank.collectiveEnd);
  }

  synchronize() {
    for (const rank of this.ranks) rank.call("cudaStreamSynchronize", 1, rank.computeEnd);
  }

  /** Waits for the step before the one just queued, so the host stays one step ahead at most. */
  awaitPreviousStep() {
    for (const rank of this.ranks) {
      rank.call("cudaEventSynchronize", 1, this.#stepEnds[rank.number]);
    }
    this.#stepEnds = this.ranks.map((rank) => rank.computeEnd);
  }

  /** `factor` multiplies the kernels of the step that begins. */
  beginStep(factor) {
    const drift = jitter(this.ranks[0].random, this.options.stepNoise);
    for (const rank of this.ranks) rank.stepFactor = factor * drift;
  }

  /** Negative `bytes` release. */
  allocate(bytes) {
    if (!this.options.memory || this.#graphLaunches) return;
    for (const rank of this.ranks) {
      rank.allocated += bytes;
      rank.file.memory(rank.host, {
        "Total Reserved": WEIGHT_BYTES + 2 ** 30,
        "Total Allocated": rank.allocated,
        Bytes: bytes,
        Addr: 2 ** 46 + Math.abs(bytes),
        "Device Id": rank.number,
        "Device Type": 1,
      });
    }
  }
}

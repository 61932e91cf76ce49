// PyTorch traces and Nsight Systems exports of one program compare in any pairing.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { scratch } from "../support/cli.mjs";
import { assertPlanted, compare, generated } from "../support/compare.mjs";
import { CALLS, KERNELS, Program } from "../support/synthetic-nsys.mjs";
import { traceText } from "../support/synthetic-trace.mjs";

const RUN = { prefillSteps: 0, steps: 8, layers: 2 };
const SLOWER = { ...RUN, seed: 2, slowerKernel: 2 };

// Nsight Systems spells template arguments and unnamed namespaces in its own way.
const respell = (name) =>
  name.replace("(anonymous namespace)", "<unnamed>").replace(/<(\d)/, "<(int)$1");

function exported(options) {
  const program = new Program();
  const { capture } = program;
  const events = JSON.parse(traceText(options)).traceEvents.filter(({ ph }) => ph === "X");
  const origin = Math.min(...events.map(({ ts }) => ts));
  for (const { cat, name, ts, dur, args } of events) {
    const [start, duration] = [Math.round((ts - origin) * 1000), Math.round(dur * 1000)];
    const call = { start, end: start + duration, correlationId: args.correlation };
    if (cat === "user_annotation") {
      program.range(name, undefined, { start, end: call.end });
    } else if (cat === "cuda_runtime") {
      capture.add(CALLS, { ...call, globalTid: program.thread, nameId: capture.string(name) });
    } else if (cat === "kernel") {
      program.operation(KERNELS, call, duration, {
        start,
        demangledName: capture.string(respell(name)),
      });
    }
  }
  return capture.write(join(scratch(), "run.sqlite"));
}

test("a slower kernel is found in every pairing", () => {
  const [torch, nsight] = [generated(RUN), exported(RUN)];
  const [slowTorch, slowNsight] = [generated(SLOWER), exported(SLOWER)];
  for (const [base, changed] of [
    [torch, slowNsight],
    [nsight, slowTorch],
    [nsight, slowNsight],
  ]) {
    assertPlanted(compare(base, changed), "kernel", /flash_fwd_splitkv/, 2 * 62);
  }
});

test("one run recorded by both is unchanged, and its kernels pair up", () => {
  const document = compare(generated(RUN), exported(RUN));
  const kernels = document.kernels.rows.filter(({ name }) => !name.startsWith("Memcpy"));
  assert.equal(document.verdict, "unchanged");
  assert.deepEqual(
    kernels.filter((row) => row.base_launches !== row.new_launches),
    [],
  );
  assert.ok(document.differences.some(({ name }) => name === "Profiler"));
  assert.match(kernels.find(({ name }) => /splitkv/.test(name)).site, /flash_attn\.py/);
});

// Plants faults in a recorded PyTorch trace, by inserting time into it. Times are microseconds.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";

const DEVICE_CATEGORIES = ["kernel", "gpu_memcpy", "gpu_memset"];
const FIRST_NEW_CORRELATION = 2_000_000_000;

const isActivity = (event) => DEVICE_CATEGORIES.includes(event.cat);
const endOf = (event) => event.ts + event.dur;
export const isCollective = (event) => event.cat === "kernel" && /nccl|rccl/i.test(event.name);
export const isCompute = (event) => event.cat === "kernel" && !isCollective(event);

/** The intervals of a gzipped trace whose category is not in `without`, by start, from time 0. */
export function readTrace(path, without = []) {
  const trace = JSON.parse(gunzipSync(readFileSync(path)));
  const events = trace.traceEvents
    .filter((event) => event.ph === "X" && !without.includes(event.cat))
    .sort((a, b) => a.ts - b.ts);
  const origin = events[0].ts;
  return { ...trace, traceEvents: events.map((event) => ({ ...event, ts: event.ts - origin })) };
}

export const stepsOf = (trace) =>
  trace.traceEvents.filter(
    ({ cat, name }) => cat === "user_annotation" && /^(ProfilerStep#|execute_|step\[)/.test(name),
  );

/** Collects edits, and then gives the edited trace's text. */
export class TraceEdit {
  delays = []; // {at, us}: whatever comes after `at` happens `us` later
  #added = []; // {event, before}: it fills the delay at `before`
  #changes = new Map();

  constructor(trace) {
    this.trace = trace;
    this.events = trace.traceEvents;
    const calls = this.events.filter(({ cat }) => /^cuda_(runtime|driver)$/.test(cat));
    this.calls = new Map(calls.map((call) => [call.args.correlation, call]));
  }

  change(event, members) {
    this.#changes.set(event, { ...this.#changes.get(event), ...members });
  }

  lengthen(activity, us) {
    this.change(activity, { dur: activity.dur + us });
    this.delays.push({ at: endOf(activity) - 0.001, us });
  }

  /** Runs another activity straight after `activity`, queued by the same thread. */
  insertAfter(activity, members) {
    const correlation = FIRST_NEW_CORRELATION + this.#added.length;
    const call = this.calls.get(activity.args.correlation);
    const at = endOf(activity) - 0.001;
    const args = { ...activity.args, correlation };
    this.delays.push({ at, us: members.dur });
    this.#added.push({ event: { ...activity, args, ...members }, before: at });
    this.#added.push({
      event: { ...call, name: "cudaLaunchKernel", dur: 0, args: { ...call.args, correlation } },
    });
  }

  /** The host spends `us` in the Python frame `name` as `step` begins. */
  stallHost(step, name, us) {
    const at = step.ts + 0.002;
    const { pid, tid } = step;
    this.delays.push({ at, us });
    this.#added.push({
      event: { ph: "X", cat: "python_function", name, pid, tid, dur: us },
      before: at,
    });
  }

  /** How much later than recorded the instant `time` now comes. */
  delayBefore(time) {
    return this.delays.reduce((total, { at, us }) => total + (at < time ? us : 0), 0);
  }

  #clock(shiftUs) {
    const delays = [...this.delays].sort((a, b) => a.at - b.at);
    const totals = [shiftUs];
    for (const { us } of delays) totals.push(totals.at(-1) + us);
    return (time) => {
      let [low, high] = [0, delays.length];
      while (low < high) {
        const middle = (low + high) >> 1;
        if (delays[middle].at < time) low = middle + 1;
        else high = middle;
      }
      return time + totals[low];
    };
  }

  /** `header` replaces keys of the file, and `shiftUs` moves its clock. */
  text({ shiftUs = 0, ...header } = {}) {
    const clock = this.#clock(shiftUs);
    const move = (event) => {
      const ts = clock(event.ts);
      const dur = isActivity(event) ? event.dur : clock(endOf(event)) - ts;
      return { ...event, ts, dur, ...this.#changes.get(event) };
    };
    const place = ({ event, before }) => ({ ...event, ts: clock(before ?? event.ts) });
    const traceEvents = [...this.events.map(move), ...this.#added.map(place)];
    return JSON.stringify({ ...this.trace, ...header, traceEvents });
  }
}

/** Makes the collectives of edited copies of one trace end together: the early ranks wait in them. */
export function synchronize(edits) {
  for (const collective of edits[0].events.filter(isCollective)) {
    const arrivals = edits.map((edit) => edit.delayBefore(collective.ts));
    const latest = Math.max(...arrivals);
    for (const [rank, edit] of edits.entries()) edit.lengthen(collective, latest - arrivals[rank]);
  }
}

// Facts about the model, the engine and the run, and what validation had to say.
import { Facts, Panel } from "../../components/layout";
import { formatCell, formatName } from "../../lib/format";
import type { Subject } from "./data";

const MOST_LISTED = 20;

function listed(items: unknown[]): string {
  const more = items.length - MOST_LISTED;
  return items.slice(0, MOST_LISTED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

function because(value: string | null, confidence: string, evidence: string[]) {
  const reason = evidence.length > 0 ? `, from ${listed(evidence)}` : "";
  return value && `${value} (${confidence} confidence${reason})`;
}

function ModelPanel({ engine: { identity }, backend: { model, graph, engines } }: Subject) {
  const shapes = Object.entries(model.input_shapes);
  return (
    <Panel title="Model and engine">
      <Facts
        facts={[
          ["Name", because(identity.name, identity.confidence, identity.evidence)],
          ["Category", because(model.category, model.confidence, model.evidence)],
          ["Hidden size", model.hidden_size],
          ["Intermediate size", model.intermediate_size],
          ["Blocks", model.num_layers],
          ["Attention heads", model.num_heads],
          ["Longest position", model.max_position_embeddings],
          ["Sequence length", model.sequence_length],
          ["Inputs", listed(shapes.map(([name, sizes]) => `${name} ${sizes.join("×")}`))],
          ["Outputs", listed(graph.graph_outputs)],
          ["Shapes", shapes.length === 0 ? null : model.dynamic_dims ? "dynamic" : "static"],
          ["Streams", listed(engines.streams)],
          ["Subgraphs", listed(engines.subgraphs)],
          ["Engine files", listed(engines.engine_files)],
        ]}
      />
    </Panel>
  );
}

function factsOf(values: Record<string, unknown>): [string, string | null][] {
  return Object.entries(values ?? {}).map(([name, value]) => [
    formatName(name),
    value === null ? null : formatCell(value, "number"),
  ]);
}

export function ModelDetails(subject: Subject) {
  const { files, messages, facts } = subject.backend;
  return (
    <div class="columns">
      <ModelPanel {...subject} />
      <Panel title="Files and validation">
        <Facts facts={factsOf(files)} />
        {messages.length === 0 && <p class="good">✓ Every check passed.</p>}
        {messages.map(({ level, message }, index) => (
          <p key={index} class={`engine-message ${level === "warning" ? "warn" : "muted"}`}>
            {message}
          </p>
        ))}
      </Panel>
      {Object.entries(facts).map(([section, values]) => (
        <details key={section} class="panel">
          <summary>{formatName(section)}</summary>
          <Facts facts={factsOf(values)} />
        </details>
      ))}
    </div>
  );
}

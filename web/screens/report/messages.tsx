// Warnings about the input, and hints on what to record.
import { Panel } from "../../components/layout";
import { Notice, Sentence } from "../../components/states";
import type { Message } from "../../data/documents";
import { formatPlural } from "../../lib/format";

const MOST_WARNINGS_IN_VIEW = 2;

function Messages({ messages }: { messages: Message[] }) {
  if (messages.length === 1)
    return (
      <p>
        <Sentence text={messages[0].message} />
      </p>
    );
  return (
    <ul class="messages">
      {messages.map(({ message }, index) => (
        <li key={index}>
          <Sentence text={message} />
        </li>
      ))}
    </ul>
  );
}

export function Warnings({ warnings }: { warnings: Message[] }) {
  if (warnings.length === 0) return null;
  return (
    <Notice tone="warn">
      <details open={warnings.length <= MOST_WARNINGS_IN_VIEW}>
        <summary>
          <strong>{formatPlural(warnings.length, "warning")} about the input</strong>
        </summary>
        <Messages messages={warnings} />
      </details>
    </Notice>
  );
}

export function Hints({ hints }: { hints: Message[] }) {
  if (hints.length === 0) return null;
  return (
    <Panel title="To learn more">
      <Messages messages={hints} />
    </Panel>
  );
}

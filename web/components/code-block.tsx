// A command or a long name, with a button that copies it.
import "./code-block.css";
import { CopyButton } from "./controls";

export function CodeBlock({ text }: { text: string }) {
  return (
    <div class="code-block">
      <pre>{text}</pre>
      <CopyButton label="Copy" text={() => text} />
    </div>
  );
}

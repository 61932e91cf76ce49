// Changing what was said about a report, and deleting it.
import { Dialog, Form } from "../../components/overlays";
import type { ReportDocument } from "../../data/documents";
import { request, send } from "../../data/http";
import { reportPath } from "../../data/paths";
import { href, navigate } from "../../lib/route";

interface DialogProps {
  report: ReportDocument;
  onClose: () => void;
}

function parseLabels(text: string): Record<string, string> {
  const labels = new Map<string, string>();
  for (const line of text.split("\n").filter((one) => one.trim() !== "")) {
    const [, key, value] = /^\s*([^:]*[^:\s])\s*:\s*(.*\S)\s*$/.exec(line) ?? [];
    if (!key) throw new Error(`Write the label “${line}” as KEY:VALUE, such as gpu:H100.`);
    if (labels.has(key)) throw new Error(`The label “${key}” is given twice; keep one value.`);
    labels.set(key, value);
  }
  return Object.fromEntries(labels);
}

export function EditDialog({ report, onClose }: DialogProps) {
  const before = {
    name: report.name,
    project: report.project ?? "",
    labels: Object.entries(report.labels)
      .map(([key, value]) => `${key}:${value}`)
      .join("\n"),
    notes: report.notes ?? "",
  };
  async function save(fields: FormData) {
    // Only what was changed is sent, so that a colleague's edit of another field stays.
    const changes: Record<string, unknown> = {};
    for (const [name, old] of Object.entries(before)) {
      const text = String(fields.get(name));
      if (text !== old) changes[name] = name === "labels" ? parseLabels(text) : text;
    }
    if (Object.keys(changes).length > 0) await send("PATCH", reportPath(report.id), changes);
    onClose();
  }
  return (
    <Dialog title="Edit the report" onClose={onClose}>
      <Form action="Save" onSubmit={save} onCancel={onClose}>
        <label>
          Name
          <input name="name" defaultValue={before.name} required />
        </label>
        <label>
          Project
          <input name="project" defaultValue={before.project} />
        </label>
        <label>
          Labels, one a line
          <textarea name="labels" rows={3} placeholder="gpu:H100" defaultValue={before.labels} />
        </label>
        <label>
          Notes, in Markdown
          <textarea name="notes" rows={4} defaultValue={before.notes} />
        </label>
      </Form>
    </Dialog>
  );
}

export function DeleteDialog({ report, onClose }: DialogProps) {
  async function remove() {
    // Not send(), which would ask for this report again before the list replaces it.
    await request(reportPath(report.id), { method: "DELETE" });
    navigate(href("reports"), { replace: true });
  }
  return (
    <Dialog title="Delete the report?" onClose={onClose}>
      <Form action="Delete" dangerous onSubmit={remove} onCancel={onClose}>
        <p>
          <strong>{report.name}</strong> will be removed for good, with its uploaded files, its
          notes and its place in histories.
        </p>
      </Form>
    </Dialog>
  );
}

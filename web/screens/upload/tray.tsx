// The progress and outcome of uploads, in a corner of every screen.
import "./upload.css";
import { Icon } from "../../components/icon";
import { Dialog } from "../../components/overlays";
import { Sentence } from "../../components/states";
import { formatBytes } from "../../lib/format";
import { href } from "../../lib/route";
import { joinItems, type Item } from "./dropped";
import { dismiss, undecided, uploadEach, uploads, type Upload } from "./uploads";

function Progress({ upload }: { upload: Upload }) {
  const { state, sent, sizeBytes } = upload;
  switch (state) {
    case "waiting":
      return <span class="muted">Waiting</span>;
    case "sending":
      return (
        <>
          <progress value={sent} aria-label="Upload" />
          <span class="muted figure">
            {formatBytes(sent * sizeBytes)} of {formatBytes(sizeBytes)}
          </span>
        </>
      );
    case "analysing":
      return (
        <>
          <progress key="unmeasured" aria-label="Analysis" />
          <span class="muted">Analysing…</span>
        </>
      );
    case "failed":
      return (
        <span class="bad" role="alert">
          <Sentence text={upload.problem ?? ""} />
        </span>
      );
    case "done":
      return (
        <a href={href(`reports/${upload.reportId}`)} onClick={() => dismiss(upload)}>
          Open the report
        </a>
      );
  }
}

function UploadStatus({ upload }: { upload: Upload }) {
  const isUnsent = upload.state === "waiting" || upload.state === "sending";
  return (
    <li>
      <strong class="clip" title={upload.name}>
        {upload.name}
      </strong>
      <button
        class="quiet"
        aria-label={isUnsent ? "Cancel" : "Dismiss"}
        onClick={() => dismiss(upload)}
      >
        <Icon name="close" />
      </button>
      <div class="upload-progress">
        <Progress upload={upload} />
      </div>
    </li>
  );
}

/** Two ranks and two runs look alike from here, and adding up two runs would be a wrong answer. */
function GroupingQuestion({ items }: { items: Item[] }) {
  const close = () => undecided.set(null);
  function decide(reports: Item[]) {
    close();
    uploadEach(reports);
  }
  return (
    <Dialog title="Do these belong together?" onClose={close}>
      <p>
        The ranks of one run, or the layer and profile files of an engine, make one report. Runs
        that you want to compare each need their own.
      </p>
      <pre class="upload-names muted">{items.map((item) => item.name).join("\n")}</pre>
      <div class="row push-right">
        <button class="quiet" onClick={close}>
          Cancel
        </button>
        <button onClick={() => decide(items)}>{items.length} separate reports</button>
        <button autofocus onClick={() => decide([joinItems(items)])}>
          One report
        </button>
      </div>
    </Dialog>
  );
}

export function UploadTray() {
  const all = uploads.use();
  const items = undecided.use();
  return (
    <>
      {items && <GroupingQuestion items={items} />}
      {all.length > 0 && (
        <ul class="upload-tray" aria-label="Uploads">
          {all.map((upload) => (
            <UploadStatus key={upload.id} upload={upload} />
          ))}
        </ul>
      )}
    </>
  );
}

// The controls above a table.
import { useAction } from "../../data/resource";
import { formatCount, formatPlural } from "../../lib/format";
import { downloadText } from "../../lib/save";
import { CopyButton, SearchBox } from "../controls";
import { Icon } from "../icon";
import type { TableModel } from "./state";
import { toCsv, toMarkdown } from "./text";
import { MOST_ROWS } from "./viewport";

function Exports({ id, rows, columns }: TableModel) {
  const download = useAction();
  const markdown = async () => toMarkdown(columns, (await rows.whole()).rows);
  const saveCsv = async () => downloadText(`${id}.csv`, toCsv(await rows.whole()), "text/csv");
  return (
    <>
      <CopyButton label="Copy as Markdown" caption="Markdown" text={markdown} />
      <button
        class="quiet"
        aria-label="Download as CSV"
        title={download.error?.message ?? "Download as CSV"}
        disabled={download.busy}
        onClick={() => download.run(saveCsv)}
      >
        <Icon name="download" />
        {download.error ? <span class="bad">Not saved</span> : "CSV"}
      </button>
    </>
  );
}

function rowCount(total: number): string {
  const all = formatPlural(total, "row");
  return total > MOST_ROWS ? `First ${formatCount(MOST_ROWS)} of ${all}` : all;
}

export function Toolbar(model: TableModel) {
  const { options, rows, filter, showsDetails, change } = model;
  const total = rows.data?.total;
  if (!total && !rows.loading && !filter && !options.toolbar) return null;
  return (
    <div class="table-tools row">
      <SearchBox label="Filter rows" value={filter} onChange={(q) => change({ q })} />
      {options.toolbar}
      <span class="muted figure" role="status">
        {total !== undefined && rowCount(total)}
      </span>
      <div class="push-right">
        {model.hasDetails && (
          <button
            class="quiet"
            aria-pressed={showsDetails}
            onClick={() => change({ detail: showsDetails ? null : 1 })}
          >
            <Icon name="columns" />
            All columns
          </button>
        )}
        {Boolean(total) && <Exports {...model} />}
      </div>
    </div>
  );
}

// What the reader dropped or chose, as lists of files.

export interface NamedFile {
  /** Within the folder that was dropped. */
  path: string;
  file: File;
}

/** One file, or one folder with everything in it. */
export interface Item {
  name: string;
  isFolder: boolean;
  files: NamedFile[];
  /** A trace that lends the others its source lines, and none of its time. */
  mapping?: NamedFile[];
}

export function itemOfFile(file: File): Item {
  return { name: file.name, isFolder: false, files: [{ path: file.name, file }] };
}

async function entriesOf(folder: FileSystemDirectoryEntry): Promise<FileSystemEntry[]> {
  const reader = folder.createReader();
  const entries = [];
  // Each call gives the next hundred or so.
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (batch.length === 0) return entries;
    entries.push(...batch);
  }
}

async function filesUnder(entry: FileSystemEntry, path: string): Promise<NamedFile[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) =>
      (entry as FileSystemFileEntry).file(resolve, reject),
    );
    return [{ path, file }];
  }
  // Hidden entries, such as .git and .env, are never part of a report, and may hold secrets.
  const entries = await entriesOf(entry as FileSystemDirectoryEntry);
  const visible = entries.filter(({ name }) => !name.startsWith("."));
  const prefix = path && `${path}/`;
  const lists = await Promise.all(visible.map((child) => filesUnder(child, prefix + child.name)));
  return lists.flat();
}

async function itemOfFolder(folder: FileSystemEntry): Promise<Item> {
  return { name: folder.name, isFolder: true, files: await filesUnder(folder, "") };
}

/** Call it inside the drop event: the browser withdraws the items afterwards. */
export function droppedItems(transfer: DataTransfer): Promise<Item[]> {
  const items = [...transfer.items].flatMap<Item | Promise<Item>>((item) => {
    const entry = item.webkitGetAsEntry();
    if (entry?.isDirectory) return itemOfFolder(entry);
    const file = item.getAsFile();
    return file ? itemOfFile(file) : [];
  });
  return Promise.all(items);
}

/** Several items as the files of one report. */
export function joinItems(items: Item[]): Item {
  if (items.length === 1) return items[0];
  const files = items.flatMap(({ name, isFolder, files: own }) =>
    own.map(({ path, file }) => ({ path: isFolder ? `${name}/${path}` : path, file })),
  );
  return { name: `${items[0].name} and ${items.length - 1} more`, isFolder: false, files };
}

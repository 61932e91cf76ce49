// API paths of what a report holds.
import { withQuery, type Query } from "../lib/query";

export const reportPath = (id: string) => `reports/${id}`;

export function tablePath(id: string, name: string, query?: Query): string {
  return withQuery(`${reportPath(id)}/tables/${encodeURIComponent(name)}`, query);
}

export function viewPath(id: string, name: string, query?: Query): string {
  return withQuery(`${reportPath(id)}/views/${encodeURIComponent(name)}`, query);
}

export function exportPath(id: string, name: string, query?: Query): string {
  return withQuery(`${reportPath(id)}/export/${encodeURIComponent(name)}`, query);
}

export function filePath(id: string, name: string): string {
  return `${reportPath(id)}/files/${name.split("/").map(encodeURIComponent).join("/")}`;
}

// Imports that build.mjs resolves.
declare module "*.css";

declare module "*?worker" {
  const code: string;
  export default code;
}

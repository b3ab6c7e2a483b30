// The conformance suite imports fs.globSync, which Node has only from version
// 22, for a command that these tests do not use. This lets it load on Node 20.
import fs from "node:fs";
import { register } from "node:module";

/** @param {string} source */
const inline = (source) => "data:text/javascript," + encodeURIComponent(source);

if (!("globSync" in fs)) {
  const shim = inline(`export * from "node:fs"; export { default } from "node:fs"; export const globSync = undefined;`);
  register(inline(`export const resolve = (name, context, next) =>
    name === "fs" ? { url: ${JSON.stringify(shim)}, shortCircuit: true } : next(name, context);`));
}

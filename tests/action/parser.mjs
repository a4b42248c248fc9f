// Prints what GitHub's own parser finds wrong in the files named after the folder that holds node_modules.
import { readFileSync } from "node:fs";
import { register } from "node:module";
import { basename } from "node:path";
import { pathToFileURL } from "node:url";

// The package is made for bundlers, and imports JSON without the attribute that Node asks for.
const hook = `export const load = (url, context, next) =>
  next(url, url.endsWith(".json") ? { ...context, importAttributes: { type: "json" } } : context);`;
register(`data:text/javascript,${encodeURIComponent(hook)}`);

const [home, ...names] = process.argv.slice(2);
const load = (file) => import(pathToFileURL(`${home}/node_modules/@actions/workflow-parser/dist/${file}`));
const { parseWorkflow, convertWorkflowTemplate, NoOperationTraceWriter } = await load("index.js");
const { parseAction, convertActionTemplate } = await load("actions/index.js");

for (const name of names) {
  const [parse, convert] =
    basename(name) === "action.yml" ? [parseAction, convertActionTemplate] : [parseWorkflow, convertWorkflowTemplate];
  const { context, value } = parse({ name, content: readFileSync(name, "utf8") }, new NoOperationTraceWriter());
  if (value) await convert(context, value);
  for (const error of context.errors.getErrors()) console.log(error.message);
}

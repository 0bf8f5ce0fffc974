// A reporter for Node's test runner that writes Jest's JSON. Node's own JUnit does not say which file a test is in.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

export default async function* report(events) {
  const suites = new Map();
  const suiteOf = (place) => {
    const name = place.startsWith("file:") ? fileURLToPath(place) : resolve(place);
    if (!suites.has(name)) suites.set(name, { name, status: "passed", message: "", assertionResults: [] });
    return suites.get(name);
  };
  const titles = [];
  for await (const { type, data } of events) {
    if (!data?.file) continue;
    const suite = suiteOf(data.file);
    if (type === "test:stderr" && suite.message.length < 10000) suite.message += data.message;
    if (type === "test:start") titles[data.nesting] = data.name;
    if (type !== "test:pass" && type !== "test:fail") continue;

    const error = data.details?.error;
    const red = type === "test:fail" && !data.todo;
    // A subtest's failure is not its parent's too, where it would excuse a later one of the parent's own.
    const failed = red && error?.failureType !== "subtestsFailed";
    if (data.nesting === 0 && resolve(data.name) === suite.name) {
      if (red) suite.status = "failed";
    } else if (data.details?.type !== "suite" || failed) {
      suite.assertionResults.push({
        ancestorTitles: titles.slice(0, data.nesting),
        title: data.name,
        status: failed ? "failed" : data.skip || data.todo ? "skipped" : "passed",
        failureMessages: failed ? [String(error?.cause?.stack ?? error?.cause ?? error)] : [],
      });
    }
  }
  yield JSON.stringify({ testResults: [...suites.values()] });
}

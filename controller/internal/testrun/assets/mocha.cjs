// Has Mocha write Jest's JSON. It takes one reporter only, so this listens beside the one that the command chose.
const { writeFileSync } = require("fs");
const { relative } = require("path");

const folder = process.cwd();
const report = process.env.GH_FACTORY_MOCHA_REPORT;
// The copy that is running, wherever it is installed. A worker of --parallel reports to its parent.
const running = Object.keys(require.cache).find((file) => /\/mocha\/lib\/mocha\.c?js$/.test(file));
if (report && running && !process.env.MOCHA_WORKER_ID) {
  delete process.env.GH_FACTORY_MOCHA_REPORT;
  // The tests see Mocha's arguments, and may parse them.
  const own = process.argv.findIndex((arg) => arg.endsWith("/assets/mocha.cjs"));
  if (own > 0) process.argv.splice(own - 1, 2);
  const { prototype } = require(running);
  const { run } = prototype;
  prototype.run = function (...args) {
    prototype.run = run;
    // Tests after a stop would have no result.
    const persist = (suite) => {
      suite.bail(false);
      suite.suites.forEach(persist);
    };
    this.options.bail = false;
    persist(this.suite);
    return listen(run.apply(this, args));
  };
}

function listen(runner) {
  const suites = new Map();
  const suiteOf = (name) => {
    if (!suites.has(name)) suites.set(name, { name, status: "passed", message: "", assertionResults: [] });
    return suites.get(name);
  };
  const results = new Map();
  const record = (status) => (test, error) => {
    if (!test.file) return;
    const suite = suiteOf(test.file);
    // Mocha shortens a stack's paths, and only a full one shows that the test itself threw.
    const stack = error ? String(error.stack || error) : "";
    const message = stack.split(`(${relative(folder, test.file)}:`).join(`(${test.file}:`);
    if (test.type === "hook") {
      Object.assign(suite, { status, message });
      return;
    }
    const titles = test.titlePath();
    const result = { title: titles.pop(), ancestorTitles: titles, status, failureMessages: [message] };
    // A test can fail after it has passed, as by a leak or a second call of done.
    if (results.has(test)) Object.assign(results.get(test), result);
    else suite.assertionResults.push(results.set(test, result).get(test));
  };
  runner.on("pass", record("passed")).on("fail", record("failed")).on("pending", record("skipped"));
  return runner.on("end", () => writeFileSync(report, JSON.stringify({ testResults: [...suites.values()] })));
}

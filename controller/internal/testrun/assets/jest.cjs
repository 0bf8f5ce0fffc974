// Tests that run in Jest's own process see its arguments, and may parse them. So the added ones go once Jest has read them.
const { prototype } = require("module");

const given = JSON.parse(process.env.GH_FACTORY_JEST_ARGS);
delete process.env.GH_FACTORY_JEST_ARGS;
process.execArgv.splice(0, 2); // This file's --require, which a worker would inherit

const { _compile } = prototype;
prototype._compile = function (code, file, ...rest) {
  const result = _compile.call(this, code, file, ...rest);
  if (/\/jest(-cli)?\/bin\/jest\.js$/.test(file)) {
    prototype._compile = _compile;
    process.argv = process.argv.filter((arg, i) => i < 2 || given.includes(arg));
  }
  return result;
};

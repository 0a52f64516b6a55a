// Required by Mocha before any test file. It writes one record a line, beside
// whatever reporter the project has chosen.
const fs = require('node:fs');
const path = require('node:path');
const { inspect } = require('node:util');

const Mocha = Object.values(require.cache).map((loaded) => loaded.exports).find((exported) => typeof exported === 'function' && exported.name === 'Mocha');
const only = process.env.MURMUR8_ONLY.split('\n').filter(Boolean);
const report = fs.openSync(path.join(process.env.MURMUR8_REPORTS, `${Date.now()}-${process.pid}.json`), 'a');
const write = (record) => fs.writeSync(report, `${JSON.stringify(record)}\n`);
const describe = (error) => inspect(error).replace(/^ +at .*(node:|node_modules).*\n?/gm, '').slice(0, 8000);
const { loadFilesAsync, run } = Mocha.prototype;
let unloaded = 0;

// Tests share this process, and must not see the arguments that preload.cjs added.
const added = process.argv.indexOf(`--require=${__filename}`);
if (added > 0) process.argv.splice(added, 2);

// One file that does not load would keep all from running.
Mocha.prototype.loadFilesAsync = async function (...args) {
  Mocha.prototype.loadFilesAsync = loadFilesAsync; // a test may start a Mocha of its own
  const { files, suite } = this;
  for (const file of files) {
    const [suites, tests] = [suite.suites.length, suite.tests.length];
    this.files = [file];
    try {
      await loadFilesAsync.apply(this, args);
    } catch (error) {
      unloaded++;
      write({ file: path.resolve(file), output: describe(error) });
      [suite.suites.length, suite.tests.length] = [suites, tests];
      leaveOpenGroups(this);
    }
  }
  this.files = files;
};

// After a throw inside describe(), the interface would put the next file's tests in that group.
function leaveOpenGroups(mocha) {
  mocha.suite.removeAllListeners('pre-require');
  mocha.ui(mocha.options.ui);
}

Mocha.prototype.run = function (done) {
  Mocha.prototype.run = run;
  // Compiled tests go by other names than the files that are wanted.
  if (!this.files.some((file) => only.includes(path.resolve(file)))) only.length = 0;
  prepare(this.suite);
  const runner = run.call(this, (failures) => done(failures + unloaded));
  const reported = new Set();
  const record = (test, status, error) => {
    reported.add(test);
    const file = test.file ?? test.parent?.file ?? test.ctx?.currentTest?.file;
    if (file) write({ file: path.resolve(file), name: test.titlePath().join(' > '), status, output: error && describe(error) });
  };
  runner.on('pass', (test) => record(test, 'passed'));
  runner.on('pending', (test) => record(test, 'skipped'));
  runner.on('fail', (test, error) => {
    // A failed hook takes the rest of its group with it.
    const lost = [];
    if (test.type === 'hook') test.parent.eachTest((other) => reported.has(other) || lost.push(other));
    for (const failed of lost.length > 0 ? lost : [test]) record(failed, failed.isPending() ? 'skipped' : 'failed', error);
  });
  return runner;
};

// Every file is loaded even when few are wanted, as any may hold hooks for all.
function prepare(suite) {
  suite.bail(false);
  if (only.length > 0) suite.tests = suite.tests.filter((test) => only.includes(path.resolve(test.file ?? '')));
  suite.suites.forEach(prepare);
}

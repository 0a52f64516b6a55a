// Loaded into every Node process of the test command. In the runner's own it
// adds our arguments and takes itself out of the environment that tests inherit.
const fs = require('node:fs');
const path = require('node:path');

const { env, argv } = process;
const runner = env.MURMUR8_RUNNER;
const program = path.basename(argv[1] ?? '').replace(/^_|\.[cm]?js$/g, '');
const only = (env.MURMUR8_ONLY ?? '').split('\n').filter(Boolean);

if (program === runner || env.NODE_TEST_CONTEXT) {
  if (runner === 'node:test' && env.MURMUR8_NODE_OPTIONS) leaveUnlessAsked();
  env.NODE_OPTIONS = (env.NODE_OPTIONS ?? '').replaceAll(env.MURMUR8_NODE_OPTIONS, '');
  delete env.MURMUR8_NODE_OPTIONS;
  if (program === runner && require('node:worker_threads').isMainThread) steer();
} else if (env.MURMUR8_NODE_OPTIONS) {
  env.PATH = `${env.MURMUR8_SHIMS}:${env.PATH}`; // for the scripts that npm goes on to run
}

// node:test gives each file a process. They are matched by name alone, as one may have been compiled to elsewhere.
function leaveUnlessAsked() {
  const stem = (file) => path.parse(file).name;
  if (only.length > 0 && argv[1] && !only.some((file) => stem(file) === stem(argv[1]))) process.exit(0);
}

function steer() {
  if (runner === 'mocha') {
    drop(/^(-p|--parallel)(=|$)/, /^(true|false)$/);
    // One word, as a config that reads the arguments would take a second for a test file.
    argv.push(`--require=${path.join(__dirname, 'mocha.cjs')}`, '--no-parallel');
    return;
  }
  const report = path.join(env.MURMUR8_REPORTS, `${Date.now()}-${process.pid}.json`);
  const coverage = path.join(__dirname, 'coverage');
  fs.writeFileSync(report, '');
  if (runner === 'jest') {
    // Jest reads its arguments at once. Tests that share its process must not see ours.
    const given = [...argv];
    setImmediate(() => argv.splice(0, argv.length, ...given));
  }

  drop(/^(-b|--bail)(=|$)/, /^\d+$/);
  drop(/^(-u|--update|--updateSnapshot|--update-snapshot|--json|--ci|--run|--watch|--watchAll)(=|$)/, /^(true|false)$/);
  drop(/^--(outputFile(\.\w+)?|coverageDirectory|coverage\.reportsDirectory)(=|$)/, /^[^-]/);
  if (runner === 'jest') {
    argv.push('--ci', '--bail=0', '--watch=false', '--watchAll=false', '--json', `--outputFile=${report}`);
    argv.push(`--coverageDirectory=${coverage}`, ...only.map((file) => file.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')));
  } else {
    argv.push('--run', '--bail=0', '--reporter=default', '--reporter=json', `--outputFile.json=${report}`);
    argv.push(`--coverage.reportsDirectory=${coverage}`, ...only);
  }
}

// drop removes the flags, each with the next argument if that is its value.
function drop(flag, value) {
  for (let i = argv.length - 1; i > 1; i--) {
    if (flag.test(argv[i])) argv.splice(i, !argv[i].includes('=') && value.test(argv[i + 1] ?? '') ? 2 : 1);
  }
}

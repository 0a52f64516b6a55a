// A node:test reporter that writes one record a line. What tests print never
// comes through here as a result.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { inspect } from 'node:util';

const clip = (text) => (text.length > 8000 ? `${text.slice(0, 4000)}\n[...]\n${text.slice(-4000)}` : text);
const resolve = (file = '') => (file.startsWith('file:') ? fileURLToPath(file) : path.resolve(file));
const describe = (error) => inspect(error?.cause ?? error).replace(/^ +at .*node:.*\n?/gm, '');

export default async function* (events) {
  const report = fs.openSync(path.join(process.env.MURMUR8_REPORTS, `${Date.now()}-${process.pid}.json`), 'a');
  const write = (record) => fs.writeSync(report, `${JSON.stringify(record)}\n`);
  const stderr = new Map();
  const open = []; // the test being reported, after its groups
  let watching = false;
  write({}); // an empty report would mean that tests are under way

  for await (const { type, data } of events) {
    if (type === 'test:watch:drained') {
      watching = true;
      yield 'Waiting for file changes\n';
    } else if (type === 'test:diagnostic') {
      if (!watching) yield `${data.message}\n`;
    } else if (type === 'test:stderr') {
      const file = resolve(data.file);
      stderr.set(file, clip((stderr.get(file) ?? '') + data.message));
    } else if (type === 'test:start') {
      open.length = data.nesting;
      for (const group of open) if (group) group.filled = true;
      open.push({ name: data.name, file: resolve(data.file) });
    } else if (type === 'test:pass' || type === 'test:fail') {
      const groups = open.slice(0, data.nesting).filter(Boolean);
      const file = groups[0]?.file ?? resolve(data.file);
      const name = [...groups.map((group) => group.name), data.name].join(' > ');
      const { error, type: kind } = data.details;
      const skipped = [data.skip, data.todo].some((mark) => mark !== undefined && mark !== false);
      const status = skipped ? 'skipped' : error ? 'failed' : 'passed';

      if (resolve(data.name) === file) {
        // Node's stand-in for a file: it passes even if the file exited before any test.
        if (error) write({ file, output: stderr.get(file) ?? describe(error) });
      } else if (kind !== 'suite' || skipped) {
        write({ file, name, status, output: error && clip(describe(error)) });
      } else if (error && error.failureType !== 'subtestsFailed') {
        // A group that threw before it defined a test did not load. Otherwise a hook failed.
        write({ file, name: open[data.nesting]?.filled ? name : '', status, output: clip(describe(error)) });
      }
    }
  }
}

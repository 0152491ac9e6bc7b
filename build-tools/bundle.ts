import * as fs from 'node:fs';
import * as path from 'node:path';
import { buildSync } from 'esbuild';

const ROOT = path.join(__dirname, '..');

/** Each becomes `assets/<name>/index.js`. The SDK goes inside: a Lambda runtime's own may lack newer calls. */
const BUNDLES: Record<string, string> = {
  provider: 'src/provider/handler.ts',
  cli: 'src/cli/main.ts',
};

const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BUNDLES);
for (const name of wanted) {
  const { outputFiles } = buildSync({
    absWorkingDir: ROOT,
    entryPoints: [BUNDLES[name]],
    outfile: `assets/${name}/index.js`,
    bundle: true,
    minify: true,
    platform: 'node',
    target: 'node20',
    mainFields: ['module', 'main'],
    write: false,
  });
  for (const file of outputFiles) {
    // A test that is running never sees half a file.
    const draft = path.join(ROOT, 'assets', `.${name}.${process.pid}`);
    fs.mkdirSync(path.dirname(file.path), { recursive: true });
    fs.writeFileSync(draft, file.contents);
    fs.renameSync(draft, file.path);
  }
}

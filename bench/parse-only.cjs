// The floor for any tool: read and parse each JSON file of the given folders.
const fs = require('node:fs');
const path = require('node:path');

const files = process.argv.slice(2).flatMap((folder) => fs.readdirSync(folder).map((file) => path.join(folder, file)));
const parsed = files.map((file) => JSON.parse(fs.readFileSync(file, 'utf8')));
console.log(`parsed ${parsed.length} files`);

// Loaded before a measured process. It reports the peak resident memory, in kilobytes, on file descriptor 3.
process.on('exit', () => require('node:fs').writeSync(3, String(process.resourceUsage().maxRSS)));

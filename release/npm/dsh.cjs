#!/usr/bin/env node
// Starts the binary for this platform, which lies beside this file.
const { spawn } = require('node:child_process')
const { existsSync } = require('node:fs')
const { constants } = require('node:os')
const { join } = require('node:path')

const platform = `${process.platform}-${process.arch}`
const binary = join(__dirname, platform, process.platform === 'win32' ? 'dsh.exe' : 'dsh')
if (!existsSync(binary)) {
  console.error(`dsh: this package has no binary for ${platform}`)
  process.exit(1)
}

// Newer Nodes can give way to it altogether.
if (process.execve && process.platform !== 'win32') process.execve(binary, [binary, ...process.argv.slice(2)], process.env)

const child = spawn(binary, process.argv.slice(2), { stdio: 'inherit' })
// A terminal sends its interrupt to both processes, and a second one would cut dsh's shutdown short.
process.on('SIGINT', () => process.stdin.isTTY || child.kill('SIGINT'))
for (const signal of ['SIGTERM', 'SIGHUP']) process.on(signal, () => child.kill(signal))
child.on('exit', (code, signal) => process.exit(code ?? 128 + constants.signals[signal]))

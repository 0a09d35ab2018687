package compile

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/dsh/dsh/internal/atomicfile"
	"github.com/dsh/dsh/internal/jsonx"
)

// launcher is valid both as CommonJS and as an ES module.
const launcher = `import('node:child_process').then(({ spawn }) => {
  const child = spawn(%s, process.argv.slice(2), { stdio: 'inherit' })
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => child.kill(signal))
  child.on('exit', (code) => process.exit(code ?? 1))
})
`

// Launcher returns the path of a script in dir by which Node runs this program. Plugins
// start dsh as they would a Node program, by process.argv[1], and know it by the name bin.js.
func Launcher(dir string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	text := fmt.Appendf(nil, launcher, jsonx.Must(self))
	digest := sha256.Sum256(text)
	script := filepath.Join(dir, fmt.Sprintf("dsh-%x", digest[:8]), "bin.js")
	if _, err := os.Stat(script); err == nil {
		return script, nil
	}
	if err := os.MkdirAll(filepath.Dir(script), 0o700); err != nil {
		return "", err
	}
	return script, atomicfile.Write(script, text)
}

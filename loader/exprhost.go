package loader

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/envfile"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/paths"
	"github.com/dsh/dsh/kernel"
)

// host answers expr.js, which passes the name of an operation and its strings.
func (e *evaluator) host(call jsontext.Value) (jsontext.Value, error) {
	args, err := jsonx.Convert[[]string](call)
	if err != nil || len(args) == 0 {
		return nil, fmt.Errorf("expected strings, got %s", call)
	}
	result, err := e.operate(args[0], append(args[1:], "", ""))
	if err != nil || result == nil {
		return nil, err
	}
	return jsonx.Marshal(result)
}

// operate gets at least two arguments, of which the missing are empty.
func (e *evaluator) operate(operation string, args []string) (any, error) {
	switch first := args[0]; operation {
	case "facts":
		return e.facts(), nil
	case "env":
		return e.environment(args), nil
	case "withheld":
		e.options.Log.Warn(first + " is set in the project's .env, which may not decide " + args[1] + "; export it or set it in the home's .env")
		return nil, nil
	case "service":
		return e.service(first), nil
	case "entries":
		return e.entries(), nil
	case "cwd":
		return os.Getwd()
	case "homedir":
		return os.UserHomeDir()
	case "node":
		return exec.LookPath("node")
	case "join":
		return cmp.Or(filepath.Join(args...), "."), nil
	case "resolve":
		return resolvePath(args)
	case "dirname":
		return filepath.Dir(filepath.Clean(first)), nil
	case "basename":
		return filepath.Base(first), nil
	case "isAbsolute":
		return filepath.IsAbs(first), nil
	case "exists":
		return exists(first), nil
	case "read":
		return readText(first)
	case "findFile":
		return findFile(first, args[1])
	case "url":
		return parseURL(first, args[1])
	case "toURL":
		path, err := filepath.Abs(first)
		return paths.URL(path), err
	case "toPath":
		if path, ok := paths.FromURL(first); ok {
			return path, nil
		}
		return nil, fmt.Errorf("%s is not a file: URL", first)
	}
	return nil, fmt.Errorf("unknown operation %q", operation)
}

func (e *evaluator) facts() map[string]any {
	nodeNames := map[string]string{"windows": "win32", "amd64": "x64", "386": "ia32"}
	return map[string]any{
		"pid": os.Getpid(), "tmpdir": os.TempDir(), "sep": string(filepath.Separator),
		"platform": cmp.Or(nodeNames[runtime.GOOS], runtime.GOOS), "arch": cmp.Or(nodeNames[runtime.GOARCH], runtime.GOARCH),
		"home": e.options.Home, "args": e.options.Args, "baseUrl": paths.FolderURL(e.options.BaseDir),
	}
}

// steering matches the rows and config keys that decide where a request goes,
// which program runs or what is allowed.
var steering = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^@deepseek-ai/dsh-(llm-|.*sandbox|user-approval|permission|settings|credentials|hooks)` +
		`|(urls?|uris?|endpoints?|hosts?|hostname|proxy|command|args|headers)$`)
})

// environment gives process.env for the expression under path: a row's name
// and then keys. Where it steers, the project's variables are null.
func (e *evaluator) environment(path []string) map[string]*string {
	env := map[string]*string{}
	all := envfile.Environ()
	for _, pair := range all {
		name, _, _ := strings.Cut(pair, "=")
		env[name] = nil
	}
	visible := all
	if slices.ContainsFunc(path, steering().MatchString) {
		visible = envfile.TrustedEnviron()
	}
	for _, pair := range visible {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = &value
	}
	return env
}

func (e *evaluator) service(name string) any {
	if e.row == nil {
		return nil
	}
	key := kernel.Key[any]{Name: name}
	service, ok := key.Declared(e.row)
	if !ok {
		return nil
	}
	return kernel.Undecorated(service)
}

func resolvePath(parts []string) (string, error) {
	for i := len(parts) - 1; i > 0; i-- {
		if filepath.IsAbs(parts[i]) {
			parts = parts[i:]
			break
		}
	}
	return filepath.Abs(filepath.Join(parts...))
}

// findFile is Node's require.resolve for a file that is named in full, such as NAME/package.json.
func findFile(from, name string) (string, error) {
	if path, ok := paths.FromURL(from); ok {
		from = path + from[len(strings.TrimSuffix(from, "/")):]
	}
	for dir := filepath.Dir(from); ; dir = filepath.Dir(dir) {
		file := filepath.Join(dir, "node_modules", name)
		if info, err := os.Stat(file); err == nil && !info.IsDir() {
			return filepath.EvalSymlinks(file)
		}
		if dir == filepath.Dir(dir) {
			return "", fmt.Errorf("no installed package has the file %s; name one in full, such as NAME/package.json", name)
		}
	}
}

func readText(path string) (string, error) {
	data, err := bounded.File(path, bounded.Config)
	return string(data), err
}

func parseURL(ref, base string) (map[string]string, error) {
	u, err := url.Parse(base)
	if err == nil {
		u, err = u.Parse(ref)
	}
	if err != nil || !u.IsAbs() {
		return nil, fmt.Errorf("invalid URL %q", ref)
	}
	if u.Host != "" && u.Path == "" {
		u.Path = "/"
	}
	return map[string]string{
		"href": u.String(), "protocol": u.Scheme + ":", "origin": u.Scheme + "://" + u.Host,
		"host": u.Host, "hostname": u.Hostname(), "port": u.Port(), "pathname": cmp.Or(u.Opaque, u.EscapedPath()),
		"search": strings.TrimSuffix("?"+u.RawQuery, "?"), "hash": strings.TrimSuffix("#"+u.EscapedFragment(), "#"),
	}, nil
}

// entries lets a row stand back if an earlier one has mounted the same plugin.
func (e *evaluator) entries() []any {
	entries := []any{}
	for _, earlier := range e.earlier {
		options := map[string]string{"id": earlier.row.Label(), "name": earlier.row.Name}
		entries = append(entries, map[string]any{"id": options["id"], "options": options, "disabled": earlier.off})
	}
	return entries
}

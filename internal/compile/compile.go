// Package compile turns a plugin's sources, and the SDK's, into scripts for Node.
//
// A plugin's own files become one script. Its dependencies stay where they are
// installed, so that a reload does not load them again. No code of the plugin runs here.
package compile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/paths"
	"github.com/dsh/dsh/internal/textfile"
	"github.com/dsh/dsh/sdk"
)

// Script is a compiled plugin, as sdk/host/load.ts takes it.
type Script struct {
	// Path is the plugin's main file.
	Path      string `json:"path"`
	Code      string `json:"code"`
	SourceMap string `json:"sourceMap"`
	// Imports are the installed modules that must be loaded first.
	Imports []string `json:"imports"`
	// Warnings name the calls of methods that dsh lacks, by file and line.
	Warnings []string `json:"warnings,omitzero"`
}

// Inputs is the files that a build read, as they were just before.
type Inputs map[string]fs.FileInfo

// Find returns the main file of a path, a file: URL, or a package that is installed at or above one of dirs.
func Find(specifier string, dirs ...string) (string, error) {
	if sdk.Reserved(specifier) {
		return "", fmt.Errorf("dsh has no plugin %s", specifier)
	}
	if address, err := url.Parse(specifier); err == nil && address.Scheme == "file" {
		specifier = filepath.FromSlash(address.Path)
		if filepath.VolumeName(specifier[min(1, len(specifier)):]) != "" {
			specifier = specifier[1:]
		}
	}
	if info, err := os.Stat(specifier); filepath.IsAbs(specifier) && err == nil && !info.IsDir() {
		return filepath.EvalSymlinks(specifier)
	}
	var found string
	options := baseOptions()
	options.Plugins = []api.Plugin{{Name: "find", Setup: func(build api.PluginBuild) {
		build.OnStart(func() (api.OnStartResult, error) {
			found = resolve(build, api.OnResolveArgs{Path: specifier, Kind: api.ResolveJSImportStatement}, dirs).Path
			return api.OnStartResult{}, nil
		})
	}}}
	api.Build(options)
	switch {
	case filepath.IsAbs(found):
		return found, nil
	case filepath.IsAbs(specifier):
		return "", fmt.Errorf("there is no file %s", specifier)
	}
	return "", fmt.Errorf("no plugin named %s is built in or installed", specifier)
}

func baseOptions() api.BuildOptions {
	return api.BuildOptions{
		Bundle: true, Platform: api.PlatformNode, Format: api.FormatESModule, Engines: node20,
		// As Node resolves, without the "module" that bundlers prefer.
		Conditions: []string{}, MainFields: []string{"main"},
	}
}

// build is one compilation of a plugin.
type build struct {
	packageDirs []string
	// uninstalled is set if the plugin's dependencies may be missing.
	uninstalled bool

	mu       sync.Mutex
	inputs   Inputs
	imports  []string
	warnings []string
	lazy     []string // the packages of import() that are not installed
}

func (b *build) run(main string) api.BuildResult {
	dir := filepath.Dir(main)
	options := baseOptions()
	options.AbsWorkingDir, options.Outfile = dir, filepath.Join(dir, "dsh-output.js")
	options.Sourcemap, options.SourcesContent = api.SourceMapExternal, api.SourcesContentExclude
	options.Charset = api.CharsetUTF8
	// The output has no import or export left, so it can be the body of a function.
	options.Stdin = &api.StdinOptions{
		Contents: fmt.Sprintf("import * as plugin from %s; __dsh.exports = plugin", quote(main)), ResolveDir: dir, Sourcefile: "dsh:main",
	}
	options.Banner = map[string]string{"js": `module.exports = async (__dsh, require) => { "use strict";`}
	options.Footer = map[string]string{"js": "}"}
	options.Define = map[string]string{"import.meta": "__dsh_meta", "__dirname": "__dsh_meta.dirname", "__filename": "__dsh_meta.filename"}
	options.Plugins = []api.Plugin{{Name: "dsh", Setup: b.setUp}}
	return api.Build(options)
}

// Plugin compiles a main file with all that it imports. A package that is not
// installed beside it is looked for from packageDirs. There are inputs even after an error.
func Plugin(main string, packageDirs ...string) (Script, Inputs, error) {
	b := &build{packageDirs: packageDirs, inputs: Inputs{}}
	if err := checkSurroundings(main); err != nil {
		return Script{}, b.inputs, err
	}
	result := b.run(main)
	if len(result.Errors) > 0 {
		return Script{}, b.inputs, describe(filepath.Dir(main), result.Errors)
	}
	script := Script{Path: main, Imports: b.imports, Warnings: slices.Sorted(slices.Values(b.warnings))}
	for _, file := range result.OutputFiles {
		switch filepath.Ext(file.Path) {
		case ".map":
			script.SourceMap = string(file.Contents)
		case ".js":
			script.Code = string(file.Contents)
		}
	}
	// Dependencies load in the order in which the code first uses them.
	slices.SortFunc(script.Imports, func(a, b string) int {
		return strings.Index(script.Code, quote(a)) - strings.Index(script.Code, quote(b))
	})
	return script, b.inputs, nil
}

func quote(text string) string { return string(jsonx.AppendString(nil, text)) }

func (b *build) setUp(plugin api.PluginBuild) {
	plugin.OnResolve(api.OnResolveOptions{Filter: `^[^./]|\.node$`}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
		return b.route(plugin, args)
	})
	plugin.OnResolve(api.OnResolveOptions{Filter: ".", Namespace: virtual}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
		return api.OnResolveResult{Path: args.Path, External: true}, nil
	})
	plugin.OnLoad(api.OnLoadOptions{Filter: ".", Namespace: "file"}, b.load)
	plugin.OnLoad(api.OnLoadOptions{Filter: ".", Namespace: virtual}, func(args api.OnLoadArgs) (api.OnLoadResult, error) {
		return api.OnLoadResult{Contents: new(args.PluginData.(string))}, nil
	})
}

var loaders = map[string]api.Loader{
	".ts": api.LoaderTS, ".mts": api.LoaderTS, ".cts": api.LoaderTS, ".tsx": api.LoaderTSX,
	".js": api.LoaderJS, ".mjs": api.LoaderJS, ".cjs": api.LoaderJS, ".jsx": api.LoaderJSX,
}

func (b *build) load(args api.OnLoadArgs) (api.OnLoadResult, error) {
	info, err := os.Stat(args.Path)
	if err != nil {
		return api.OnLoadResult{}, err
	}
	b.mu.Lock()
	b.inputs[args.Path] = info
	b.mu.Unlock()
	loader, isCode := loaders[filepath.Ext(args.Path)]
	data, err := readSource(args.Path)
	if err != nil || !isCode {
		return api.OnLoadResult{}, err
	}
	text := string(data)
	// Source may hold a NUL in a string, which Decode takes for a binary file.
	if document, err := textfile.Decode(data); err == nil {
		text = document.Text
	}
	lacked := lackedCalls(args.Path, text)
	b.mu.Lock()
	b.warnings = append(b.warnings, lacked...)
	b.mu.Unlock()
	if slices.ContainsFunc([]string{"import.meta", "__dirname", "__filename"}, func(word string) bool { return strings.Contains(text, word) }) {
		if strings.HasPrefix(text, "#!") {
			text = "//" + text
		}
		// On the first line, so that line numbers stay.
		text = fmt.Sprintf("const __dsh_meta = __dsh.metaOf(%s, %s);", quote(args.Path), quote(filepath.Dir(args.Path))) + text
	}
	return api.OnLoadResult{Contents: &text, Loader: loader}, nil
}

// virtual is the namespace of the modules that stand for what is not compiled in.
const virtual = "dsh"

func standIn(name, text string) api.OnResolveResult {
	return api.OnResolveResult{Path: name, Namespace: virtual, PluginData: text}
}

// resolving marks a question that route itself has put to esbuild.
type resolving struct{}

func resolve(plugin api.PluginBuild, args api.OnResolveArgs, dirs []string) (result api.ResolveResult) {
	for _, dir := range dirs {
		result = plugin.Resolve(args.Path, api.ResolveOptions{Importer: args.Importer, ResolveDir: dir, Kind: args.Kind, PluginData: resolving{}})
		if len(result.Errors) == 0 {
			break
		}
	}
	return result
}

// route decides where an import of a package comes from.
func (b *build) route(plugin api.PluginBuild, args api.OnResolveArgs) (api.OnResolveResult, error) {
	static := args.Kind == api.ResolveJSImportStatement
	if name, isNamespace := strings.CutPrefix(args.Path, "namespace:"); isNamespace {
		// By a name that ends in .mjs, esbuild would take this for an ES module without exports.
		return standIn(args.Path+".cjs", "module.exports = __dsh.imported["+quote(name)+"]"), nil
	}
	if args.PluginData == (resolving{}) || args.Namespace == virtual {
		return api.OnResolveResult{}, nil
	}
	if sdk.Reserved(args.Path) {
		return routeReserved(args)
	}
	found := resolve(plugin, args, append([]string{args.ResolveDir}, b.packageDirs...))
	switch {
	case len(found.Errors) > 0 && static && !b.uninstalled:
		return api.OnResolveResult{}, notInstalled(args.Path)
	case len(found.Errors) > 0 || found.External && !static:
		if len(found.Errors) > 0 && args.Kind == api.ResolveJSDynamicImport {
			b.mu.Lock()
			b.lazy = append(b.lazy, args.Path)
			b.mu.Unlock()
		}
		return api.OnResolveResult{Path: args.Path, External: true}, nil // it may be optional
	case found.External:
		return standIn(args.Path, "module.exports = require("+quote(args.Path)+")"), nil
	case !staysInstalled(found.Path):
		return api.OnResolveResult{Path: found.Path}, nil
	case args.Kind == api.ResolveJSDynamicImport:
		return api.OnResolveResult{Path: paths.URL(found.Path), External: true}, nil
	case !static:
		return api.OnResolveResult{Path: found.Path, External: true}, nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if !slices.Contains(b.imports, found.Path) {
		b.imports = append(b.imports, found.Path)
	}
	text := fmt.Sprintf("export * from %s; export default __dsh.imported[%s].default", quote("namespace:"+found.Path), quote(found.Path))
	return standIn(found.Path, text), nil
}

func routeReserved(args api.OnResolveArgs) (api.OnResolveResult, error) {
	_, supplied := sdk.Modules()[args.Path]
	switch {
	case strings.HasSuffix(args.Path, "/package.json"):
		return standIn(args.Path+".cjs", "module.exports = require("+quote(args.Path)+")"), nil
	case args.Kind == api.ResolveJSImportStatement, supplied && args.Kind == api.ResolveJSDynamicImport:
		text, err := suppliedModule(args.Path)
		return standIn(args.Path, text), err
	case supplied:
		return api.OnResolveResult{Path: args.Path, External: true}, nil
	}
	// It throws when it is reached, as a plugin may have a way to do without it.
	return standIn("missing:"+args.Path, "module.exports = {}; throw new Error("+quote("dsh does not supply the module "+args.Path)+")"), nil
}

// staysInstalled reports whether Node can load a dependency from where it is.
// It can't if that is TypeScript, or may import a module that dsh supplies.
func staysInstalled(file string) bool {
	const marker = string(filepath.Separator) + "node_modules" + string(filepath.Separator)
	at := strings.LastIndex(file, marker)
	switch extension := filepath.Ext(file); {
	case extension == ".node":
		return true
	case at < 0 || loaders[extension] != api.LoaderJS:
		return false
	}
	for dir := filepath.Dir(file); len(dir) > at+len(marker); dir = filepath.Dir(dir) {
		manifest, _ := bounded.File(filepath.Join(dir, "package.json"), bounded.Config) // most folders have none
		if bytes.Contains(manifest, []byte(`"@deepseek-ai/`)) || bytes.Contains(manifest, []byte(`"schemastery"`)) {
			return false
		}
	}
	return true
}

const shownErrors = 5

func describe(dir string, messages []api.Message) error {
	var errs []error
	for _, message := range messages[:min(len(messages), shownErrors)] {
		text := message.Text
		var module, export string
		if _, err := fmt.Sscanf(text, "No matching export in %q for import %q", &module, &export); err == nil && strings.HasPrefix(module, virtual+":") {
			text = fmt.Sprintf("dsh does not supply %s from %s", export, strings.TrimPrefix(module, virtual+":"))
		}
		if at := message.Location; at != nil && !strings.HasPrefix(filepath.Base(at.File), virtual+":") {
			text = fmt.Sprintf("%s:%d: %s", filepath.Join(dir, at.File), at.Line, text)
		}
		errs = append(errs, errors.New(text))
	}
	return errors.Join(errs...)
}

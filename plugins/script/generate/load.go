package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	modulePath = "github.com/dsh/dsh"
	kernelPath = modulePath + "/kernel"
)

// core is what the packages below core/ declare.
type core struct {
	points []point
	// named is the types that the points lead to, by their qualified names.
	named []*types.Named

	files    *token.FileSet
	comments map[string]*ast.CommentGroup // by the key of what they describe
	names    map[string]string            // of points, by the key of their variables
}

// point is a service or an event.
type point struct {
	variable *types.Var
	name     string
	mode     string // the name of its type in kernel
	payload  types.Type
	result   types.Type
}

func goCommand(dir string, args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	out, err := cmd.Output()
	return strings.TrimSpace(string(out)), err
}

func moduleRoot() (string, error) { return goCommand("", "list", "-m", "-f", "{{.Dir}}") }

// loadCore takes types from the compiler's export data, and comments from the sources.
func loadCore(root string) (*core, error) {
	listing, err := goCommand(root, "list", "-export", "-deps", "-f", "{{.ImportPath}}\t{{.Export}}\t{{.Dir}}{{range .GoFiles}}\t{{.}}{{end}}", "./core/...")
	if err != nil {
		return nil, err
	}
	c := &core{files: token.NewFileSet(), comments: map[string]*ast.CommentGroup{}, names: map[string]string{}}
	exports := map[string]string{}
	var packages []string
	for line := range strings.SplitSeq(listing, "\n") {
		fields := strings.Split(line, "\t")
		if exports[fields[0]] = fields[1]; !strings.HasPrefix(fields[0], modulePath+"/core/") {
			continue
		}
		packages = append(packages, fields[0])
		for _, file := range fields[3:] {
			if err := c.readComments(fields[0], filepath.Join(fields[2], file)); err != nil {
				return nil, err
			}
		}
	}
	compiled := importer.ForCompiler(c.files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for _, path := range packages {
		pkg, err := compiled.Import(path)
		if err != nil {
			return nil, err
		}
		if err := c.findPoints(pkg); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(c.points, func(a, b point) int { return cmp.Compare(a.name, b.name) })
	c.findTypes()
	return c, nil
}

func key(pkg, file string, line int, name string) string {
	return fmt.Sprint(pkg, "/", filepath.Base(file), ":", line, " ", name)
}

func (c *core) keyOf(object types.Object) string {
	if object.Pkg() == nil {
		return ""
	}
	at := c.files.Position(object.Pos())
	return key(object.Pkg().Path(), at.Filename, at.Line, object.Name())
}

func (c *core) readComments(pkg, path string) error {
	file, err := parser.ParseFile(c.files, path, nil, parser.ParseComments)
	if err != nil {
		return err
	}
	keyOf := func(name *ast.Ident) string { return key(pkg, path, c.files.Position(name.Pos()).Line, name.Name) }
	var alone *ast.CommentGroup // the comment of a declaration without parentheses
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.GenDecl:
			if alone = node.Doc; node.Lparen.IsValid() {
				alone = nil
			}
		case *ast.FuncDecl:
			c.comments[keyOf(node.Name)] = node.Doc
		case *ast.TypeSpec:
			c.comments[keyOf(node.Name)] = cmp.Or(node.Doc, alone)
		case *ast.Field:
			for _, name := range node.Names {
				c.comments[keyOf(name)] = cmp.Or(node.Doc, node.Comment)
			}
		case *ast.ValueSpec:
			for i, name := range node.Names[:min(len(node.Names), len(node.Values))] {
				c.comments[keyOf(name)], c.names[keyOf(name)] = cmp.Or(node.Doc, alone), firstString(node.Values[i])
			}
		}
	}
	return nil
}

func firstString(value ast.Expr) string {
	for node := range ast.Preorder(value) {
		if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			text, _ := strconv.Unquote(literal.Value) // the parser has checked it
			return text
		}
	}
	return ""
}

// doc is a declaration's comment on one line, without directives.
func (c *core) doc(object types.Object) string {
	return strings.Join(strings.Fields(c.comments[c.keyOf(object)].Text()), " ")
}

// directive returns the argument of a declaration's //dsh:name, and whether it has one.
func (c *core) directive(object types.Object, name string) (string, bool) {
	if group := c.comments[c.keyOf(object)]; group != nil {
		for _, comment := range group.List {
			if word, argument, _ := strings.Cut(comment.Text, " "); word == "//dsh:"+name {
				return strings.TrimSpace(argument), true
			}
		}
	}
	return "", false
}

func (c *core) marked(object types.Object, name string) bool {
	_, ok := c.directive(object, name)
	return ok
}

func (c *core) findPoints(pkg *types.Package) error {
	for _, name := range pkg.Scope().Names() {
		variable, ok := pkg.Scope().Lookup(name).(*types.Var)
		if !ok || !variable.Exported() || c.marked(variable, "goonly") {
			continue
		}
		t, ok := variable.Type().(*types.Named)
		if !ok || !slices.ContainsFunc([]string{"Key", "Event", "Parallel", "Serial", "Waterfall"}, func(mode string) bool { return is(t, kernelPath, mode) }) {
			continue
		}
		p := point{variable: variable, name: c.names[c.keyOf(variable)], mode: t.Obj().Name(), payload: t.TypeArgs().At(0)}
		if p.name == "" {
			return fmt.Errorf("%s.%s: write its Name as a string literal", pkg.Name(), name)
		}
		if t.TypeArgs().Len() > 1 {
			p.result = t.TypeArgs().At(1)
		}
		c.points = append(c.points, p)
	}
	return nil
}

func is(t types.Type, pkg, name string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == name && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == pkg
}

func isCore(t *types.Named) bool {
	return t.Obj().Pkg() != nil && strings.HasPrefix(t.Obj().Pkg().Path(), modulePath+"/core/") && t.TypeArgs() == nil
}

// methods lists all exported methods of an interface or a handle, and none of any other type.
func (c *core) methods(t *types.Named) (methods []*types.Func) {
	var receiver types.Type = t
	if !types.IsInterface(t) {
		if receiver = types.NewPointer(t); !c.marked(t.Obj(), "handle") {
			return nil
		}
	}
	for selection := range types.NewMethodSet(receiver).Methods() {
		if selection.Obj().Exported() {
			methods = append(methods, selection.Obj().(*types.Func))
		}
	}
	return methods
}

func (c *core) findTypes() {
	found := map[string]*types.Named{}
	var visit func(types.Type)
	visit = func(t types.Type) {
		switch t := types.Unalias(t).(type) {
		case *types.Named:
			for argument := range t.TypeArgs().Types() {
				visit(argument)
			}
			if !isCore(t) || found[t.String()] != nil {
				return
			}
			if found[t.String()] = t; !types.IsInterface(t) {
				visit(t.Underlying())
			}
			for _, method := range c.methods(t) {
				if !c.marked(method, "goonly") {
					visit(method.Type())
				}
			}
		case *types.Struct:
			for _, f := range fieldsOf(t) {
				visit(f.Type())
			}
		case *types.Signature:
			for _, v := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
				visit(v.Type())
			}
		case interface{ Elem() types.Type }:
			visit(t.Elem())
		}
	}
	for _, p := range c.points {
		visit(p.payload)
		visit(p.result)
	}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		c.named = append(c.named, found[name])
	}
}

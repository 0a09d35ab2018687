package files

import (
	"cmp"
	"context"
	_ "embed" // for the description
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/jsonx"
)

//go:embed read.md
var readDescription string

// readArgs takes 0 as absent, because some models fill in every field.
type readArgs struct {
	Path   string  `json:"file_path"`
	Offset float64 `json:"offset,omitzero" jsonschema:"First line, from 1."`
	Limit  float64 `json:"limit,omitzero" jsonschema:"Most lines to return."`
}

// readMeta leaves out the lines, which the log already has in the text.
type readMeta struct {
	Path       string `json:"path"`
	Offset     int    `json:"offset"`
	TotalLines int    `json:"totalLines"`
	Lang       string `json:"lang,omitzero"`
}

func (t *toolbox) readTool() *tool.Definition {
	return tool.Define(tool.Spec[readArgs, page]{
		Name: "read", Description: strings.TrimSpace(readDescription),
		Parallel: true, Effects: tool.NoEffects,
		Run:  t.read,
		Text: t.readText,
		Meta: func(_ readArgs, p page) any {
			return readMeta{Path: p.Path, Offset: p.Offset, TotalLines: p.TotalLines, Lang: language(p.Path)}
		},
		CallCard: readCallCard, ResultCard: readResultCard,
	})
}

func (t *toolbox) read(ctx context.Context, call *tool.Call, args readArgs) (page, error) {
	for _, n := range []float64{args.Offset, args.Limit} {
		if n < 0 || n != math.Trunc(n) || n > 1<<53 {
			return page{}, tool.InvalidArgs("offset and limit must be positive whole numbers, not %v", n)
		}
	}
	if int(args.Limit) > t.config.ReadLimit {
		return page{}, tool.InvalidArgs("limit must be at most %d", t.config.ReadLimit)
	}
	ctx, f, err := t.open(ctx, call, args.Path, machine.Escalation{})
	if err != nil {
		return page{}, err
	}
	return f.readPage(ctx, max(int(args.Offset), 1), t.limit(args))
}

func (t *toolbox) limit(args readArgs) int { return cmp.Or(int(args.Limit), t.config.ReadLimit) }

func (t *toolbox) readText(args readArgs, p page) string {
	opening, closing := envelope(p.Path)
	footer := p.footer(t.limit(args))
	size := len(opening) + 1 + len(footer) + len(closing)
	for _, line := range p.Lines {
		size += len("1234: \n") + len(line.Text)
	}
	var text strings.Builder
	text.Grow(size)
	text.WriteString(opening)
	var digits [20]byte
	for _, line := range p.Lines {
		text.Write(strconv.AppendInt(digits[:0], int64(line.Number), 10))
		text.WriteString(": ")
		text.WriteString(line.Text)
		text.WriteByte('\n')
	}
	if len(p.Lines) > 0 {
		text.WriteByte('\n')
	}
	text.WriteString(footer)
	text.WriteString(closing)
	return text.String()
}

func (p page) footer(limit int) string {
	last := p.lastLine()
	switch {
	case p.Uncounted:
		return fmt.Sprintf("(Showing lines %d-%d of a very large file. Use offset=%d to continue.)", p.Offset, last, last+1)
	case last >= p.TotalLines:
		return "(End of file - total " + strconv.Itoa(p.TotalLines) + " lines)"
	case len(p.Lines) < limit:
		return fmt.Sprintf("(Output capped. Showing lines %d-%d of %d. Use offset=%d to continue.)", p.Offset, last, p.TotalLines, last+1)
	}
	return fmt.Sprintf("(Showing lines %d-%d of %d. Use offset=%d to continue.)", p.Offset, last, p.TotalLines, last+1)
}

func readCallCard(args readArgs) *tool.Card {
	title, offset := "Read "+args.Path, max(int(args.Offset), 1)
	if args.Limit > 0 {
		title += fmt.Sprintf(" (%d - %d)", offset, offset+int(args.Limit)-1)
	} else if args.Offset > 0 {
		title += fmt.Sprintf(" (from line %d)", offset)
	}
	return &tool.Card{Card: tool.GenericCard, Title: title, Kind: "read", Locations: []tool.Location{{Path: args.Path, Line: offset}}}
}

func readResultCard(_ readArgs, shown tool.Shown) *tool.Card {
	var meta readMeta
	if shown.IsError || len(shown.Content) != 1 || jsonx.Unmarshal(shown.Meta, &meta) != nil {
		return nil
	}
	opening, closing := envelope(meta.Path)
	body, opened := strings.CutPrefix(shown.Content[0].Text, opening)
	body, closed := strings.CutSuffix(body, closing)
	if !opened || !closed {
		return nil // a listener has put other text in its place
	}
	card := &tool.Card{
		Card: tool.ReadCard, Path: meta.Path, Offset: meta.Offset, Lines: []tool.Line{},
		TotalLines: meta.TotalLines, Lang: meta.Lang, Content: []llm.Block{llm.Text(body)},
	}
	for line := range strings.SplitSeq(body, "\n") {
		digits, text, _ := strings.Cut(line, ": ")
		if number, err := strconv.Atoi(digits); err == nil {
			card.Lines = append(card.Lines, tool.Line{Number: number, Text: text})
		}
	}
	return card
}

// language names a file's syntax for a highlighter, or returns "".
func language(path string) string {
	switch extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")); extension {
	case "c", "cpp", "cs", "css", "go", "html", "ini", "java", "js", "json", "jsx", "less", "lua", "md", "mdx",
		"php", "py", "rb", "rs", "scss", "sh", "sql", "swift", "toml", "ts", "tsx", "xml", "yaml":
		return extension
	case "cts", "mts", "cjs", "mjs":
		return extension[1:]
	case "cc", "cxx", "hpp":
		return "cpp"
	case "bash", "zsh":
		return "sh"
	case "h":
		return "c"
	case "htm":
		return "html"
	case "jsonc":
		return "json"
	case "kt":
		return "kotlin"
	case "markdown":
		return "md"
	case "yml":
		return "yaml"
	}
	return ""
}

package lsp

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/lsp"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/paths"
)

func (p *provider) query(ctx context.Context, q lsp.Query) (lsp.Answer, error) {
	method := map[string]string{
		lsp.GoToDefinition: "definition", lsp.FindReferences: "references", lsp.GoToImplementation: "implementation", lsp.ShowHover: "hover",
	}[q.Operation]
	if method == "" {
		return lsp.Answer{}, fmt.Errorf("there is no operation %q", q.Operation)
	}
	path, text, err := p.read(ctx, q.FilePath, q.WorkspaceRoot)
	if err != nil {
		return lsp.Answer{}, err
	}
	s, err := p.serverFor(ctx, q.WorkspaceRoot)
	if err != nil {
		return lsp.Answer{}, p.blame(ctx, err)
	}
	answer, err := exchange(ctx, s, func(ctx context.Context) (lsp.Answer, error) {
		p.catchUp(ctx, s, path)
		s.show(path, q.LanguageID, text)
		params := object{"textDocument": identify(path), "position": q.Position}
		switch q.Operation {
		case lsp.ShowHover:
			return s.hover(ctx, params)
		case lsp.FindReferences:
			params["context"] = object{"includeDeclaration": true}
		}
		return s.locate(ctx, "textDocument/"+method, params)
	})
	return answer, p.blame(ctx, err)
}

// oneOrMany is a list that the protocol also allows to be a single item.
type oneOrMany[T any] []T

func (list *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if kind := jsontext.Value(data).Kind(); kind == '[' || kind == 'n' {
		return jsonx.Unmarshal(data, (*[]T)(list))
	}
	*list = make([]T, 1)
	return jsonx.Unmarshal(data, &(*list)[0])
}

func (s *server) locate(ctx context.Context, method string, params object) (lsp.Answer, error) {
	var places oneOrMany[struct {
		lsp.Location
		TargetURI   string    `json:"targetUri"`
		TargetRange lsp.Range `json:"targetSelectionRange"`
	}]
	err := s.call(ctx, method, params, &places)
	answer := lsp.Answer{Kind: lsp.LocationsAnswer, Locations: []lsp.Location{}, ResolvedWorkspaceURI: paths.URL(s.root)}
	for _, place := range places {
		answer.Locations = append(answer.Locations, cmp.Or(place.Location, lsp.Location{URI: place.TargetURI, Range: place.TargetRange}))
	}
	return answer, err
}

// markup is hover text: a string, or a value that may be code in a language.
type markup string

func (m *markup) UnmarshalJSON(data []byte) error {
	if jsontext.Value(data).Kind() != '{' {
		return jsonx.Unmarshal(data, (*string)(m))
	}
	var marked struct {
		Language string `json:"language"`
		Value    string `json:"value"`
	}
	err := jsonx.Unmarshal(data, &marked)
	if *m = markup(marked.Value); marked.Language != "" {
		*m = markup("```" + marked.Language + "\n" + marked.Value + "\n```")
	}
	return err
}

func (s *server) hover(ctx context.Context, params object) (lsp.Answer, error) {
	var hover struct {
		Contents oneOrMany[markup] `json:"contents"`
		Range    *lsp.Range        `json:"range"`
	}
	err := s.call(ctx, "textDocument/hover", params, &hover)
	var contents strings.Builder
	for _, part := range hover.Contents {
		contents.WriteString(string(part) + "\n\n")
	}
	answer := lsp.Answer{Kind: lsp.HoverAnswer}
	if text := strings.TrimSpace(contents.String()); text != "" {
		answer.Hover = &lsp.Hover{Contents: text, Range: hover.Range}
	}
	return answer, err
}

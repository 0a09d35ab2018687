package prompt

import (
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/prompt"
)

func (r *registry) Render(assembly *prompt.Assembly) (prompt.Rendered, error) {
	sections, err := fillAll(assembly.Sections, assembly.Variables)
	if err != nil {
		return prompt.Rendered{}, err
	}
	contexts, err := fillAll(assembly.Contexts, assembly.Variables)
	return prompt.Rendered{System: prompt.Join(sections), Contexts: contexts}, err
}

func fillAll(parts []prompt.Part, variables map[string]string) ([]prompt.Part, error) {
	filled := make([]prompt.Part, 0, len(parts))
	for _, part := range parts {
		text := strings.TrimSpace(part.Text)
		if !part.Literal {
			var err error
			if text, err = fill(text, variables); err != nil {
				return nil, fmt.Errorf("prompt part %q: %w", part.Name, err)
			}
		}
		if text != "" {
			filled = append(filled, prompt.Part{Name: part.Name, Text: text})
		}
	}
	return filled, nil
}

// fill replaces each {{name}}. Braces around anything but a name, as in a code
// sample, stay as they are, and values are not scanned again.
func fill(text string, variables map[string]string) (string, error) {
	var out strings.Builder
	for {
		before, rest, opened := strings.Cut(text, "{{")
		if !opened {
			return out.String() + text, nil
		}
		out.WriteString(before)
		name := rest[:len(rest)-len(strings.TrimLeft(rest, nameCharacters))]
		after, closed := strings.CutPrefix(rest[len(name):], "}}")
		if !closed || !isVariableName(name) {
			out.WriteByte('{')
			text = text[len(before)+1:]
			continue
		}
		value, known := variables[name]
		if !known {
			return "", fmt.Errorf("there is no variable {{%s}}", name)
		}
		out.WriteString(value)
		text = after
	}
}

const nameCharacters = "abcdefghijklmnopqrstuvwxyz0123456789_"

func isVariableName(name string) bool {
	return name != "" && name[0] >= 'a' && name[0] <= 'z' && strings.TrimLeft(name, nameCharacters) == ""
}

func ofAgent(value func(agent.Agent) string) prompt.Text {
	return func(subject agent.Subject) (string, error) {
		if subject.Agent == nil {
			return "", nil
		}
		return value(subject.Agent), nil
	}
}

// surroundings is a context and not a section, so that every session shares one
// system prompt and with it the provider's cache.
var surroundings = ofAgent(func(a agent.Agent) string {
	return "Working folder: " + a.Session().Header().Cwd + "\nSystem: " + runtime.GOOS + "\nDate: " + time.Now().Format(time.DateOnly)
})

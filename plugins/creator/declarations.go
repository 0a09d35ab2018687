package creator

import (
	"fmt"
	"strings"

	"github.com/dsh/dsh/sdk"
)

// declarations finds a type of the API by its name, or else the services and events whose names hold query.
func declarations(query string) (string, error) {
	source, err := sdk.Files.ReadFile("api.ts")
	if err != nil {
		return "", err
	}
	var found []string
	for block := range strings.SplitSeq(string(source), "\nexport ") {
		words := strings.Fields(block)
		if len(words) < 2 {
			continue
		}
		if strings.EqualFold(words[1], query) {
			declaration, _, _ := strings.Cut(block, "\n\n")
			found = append(found, declaration)
		} else if words[1] == "Services" || words[1] == "Events" {
			for line := range strings.Lines(block) {
				if key, _, ok := strings.Cut(line, ":"); ok && !strings.Contains(key, "*") && strings.Contains(strings.ToLower(key), strings.ToLower(query)) {
					found = append(found, words[1]+"."+strings.TrimSpace(line))
				}
			}
		}
	}
	if found == nil {
		return "", fmt.Errorf("nothing is named %q; ask for Services or Events to list them", query)
	}
	return strings.Join(found, "\n"), nil
}

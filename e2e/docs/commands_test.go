package docs_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

var (
	commandLine = regexp.MustCompile(`(?m)(?:^|[|(] ?|/cmd/)dsh +([^#<>)\s][^#<>)\n]*)`)
	quoted      = regexp.MustCompile(`"[^"]*"|'[^']*'`)
	plainWord   = regexp.MustCompile(`^[a-z]+$`)
	flag        = regexp.MustCompile(`[\s\[](--?[a-zA-Z][a-z-]*)`)
)

// notCommands are a slip that the docs show as one, and the other spellings of two flags.
var notCommands = []string{"sesions", "help", "version"}

func firstGroups(pattern *regexp.Regexp, text string) (found []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// helps gives the launcher's help, and each command's by its name.
func helps(t *testing.T) (general string, own map[string]string) {
	w := dshtest.New(t)
	general, own = w.Run("--help").Stdout(), map[string]string{}
	for _, name := range firstGroups(regexp.MustCompile(`(?m)(?:^  |: )dsh ([a-z]+)`), general) {
		run := w.Run(name, "--help")
		if own[name] = run.Stdout(); run.ExitCode() != 0 || !strings.HasPrefix(own[name], "Usage:") || strings.Contains(own[name], "true|false") {
			t.Errorf("the help of %s is amiss\n%s", name, run)
		}
	}
	return general, own
}

func TestCommandLinesNameRealCommandsAndFlags(t *testing.T) {
	t.Parallel()
	general, own := helps(t)
	checked := 0
	for _, p := range pages(t) {
		for _, line := range firstGroups(commandLine, strings.Join(append(p.spans, p.blocks["sh"]...), "\n")) {
			if fault := faultOf(quoted.ReplaceAllString(line, "TEXT"), general, own); fault != "" {
				t.Errorf("%s: dsh %s: %s", p.path, line, fault)
			}
			checked++
		}
	}
	if checked < 100 {
		t.Errorf("found only %d command lines", checked)
	}
}

func faultOf(line, general string, own map[string]string) string {
	words, help := strings.Fields(line), own["tui"]
	if plainWord.MatchString(words[0]) && !slices.Contains(notCommands, words[0]) {
		if help = own[words[0]]; help == "" {
			return "there is no such command"
		}
		if len(words) > 1 && plainWord.MatchString(words[1]) && !regexp.MustCompile(`\b`+words[1]+`\b`).MatchString(help) {
			return "its help lacks " + words[1]
		}
	}
	known := firstGroups(flag, general+help)
	for _, name := range firstGroups(flag, " "+line) {
		if !slices.Contains(known, name) {
			return "its help lacks " + name
		}
	}
	return ""
}

func TestEachCommandAndFlagIsInTheDocs(t *testing.T) {
	t.Parallel()
	general, own := helps(t)
	var spans []string
	for _, p := range pages(t) {
		spans = append(spans, p.spans...)
	}
	documented, overview := firstGroups(flag, " "+strings.Join(spans, " ")), strings.Join(readPage(t, root+"/docs/cli.md").spans, "\n")
	for name, help := range own {
		if name != "tui" && !strings.Contains(overview, "dsh "+name) {
			t.Errorf("cli.md lacks dsh %s", name)
		}
		for _, given := range firstGroups(flag, general+help) {
			if !slices.Contains(documented, given) {
				t.Errorf("the docs lack %s of dsh %s", given, name)
			}
		}
	}
}

//go:build unix

package confine

import (
	"slices"
	"strings"
	"testing"
)

func TestSeatbeltPutsDeeperRulesLastAndPathsInParameters(t *testing.T) {
	const workspace = `/u/.config/w") (allow default`
	args := seatbeltArgs(&Box{Writable: []string{workspace, "/u"}, Offline: true}, Guards{
		ReadOnly: []string{workspace + "/.git/hooks", "/u/.config"},
		Hidden:   []string{"/u/.ssh"},
	})
	want := []string{"-DP0=/u", "-DP1=/u/.config", "-DP2=" + workspace, "-DP3=" + workspace + "/.git/hooks", "-DP4=/u/.ssh", "-p"}
	if !slices.Equal(args[:len(args)-1], want) {
		t.Errorf("got %q", args[:len(args)-1])
	}
	rules := strings.TrimPrefix(args[len(args)-1], seatbeltBase)
	var verbs []string
	for line := range strings.Lines(rules) {
		verbs = append(verbs, strings.Fields(line)[0])
	}
	if strings.Join(verbs, "") != "(allow(deny(allow(deny(deny" || strings.Contains(rules, "/u") || strings.Contains(rules, "remote ip") {
		t.Errorf("got %s", rules)
	}
}

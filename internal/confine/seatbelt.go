//go:build unix

package confine

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
)

//go:embed seatbelt.sb
var seatbeltBase string

// seatbeltArgs returns the options of sandbox-exec for a box. Later rules win.
// Paths travel as parameters, so no file name can change the profile.
func seatbeltArgs(box *Box, g Guards) []string {
	var args []string
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	rules := func(format string, paths ...string) {
		for _, path := range paths {
			name := fmt.Sprint("P", len(args))
			args = append(args, "-D"+name+"="+path)
			fmt.Fprintf(&profile, format+"\n", `(param "`+name+`")`)
		}
	}
	if !box.Offline {
		profile.WriteString("(allow network-outbound (remote ip))\n(allow network-bind network-inbound (local ip))\n")
		rules("(allow network-outbound (literal %s))", "/private/var/run/mDNSResponder")
	}
	rules("(allow network-outbound (subpath %s))", box.Sockets...)
	// Deeper paths go last, so that a workspace within a read-only folder is writable.
	var nested [][2]string
	for _, kind := range []struct {
		format string
		paths  []string
	}{
		{"(allow file-write* network-bind network-inbound (subpath %s))", box.Writable},
		{"(deny file-write* (subpath %s))", g.ReadOnly},
		{"(deny file-read-data file-write* (subpath %s))", g.Veiled},
		{"(allow file-read-data (subpath %s))", g.Shown},
	} {
		for _, path := range kind.paths {
			nested = append(nested, [2]string{kind.format, path})
		}
	}
	slices.SortStableFunc(nested, func(a, b [2]string) int { return len(a[1]) - len(b[1]) })
	for _, rule := range nested {
		rules(rule[0], rule[1])
	}
	rules("(deny file-write-unlink (literal %s))", g.Pinned...)
	rules("(deny file-read* file-write* network-outbound (subpath %s))", g.Hidden...)
	return append(args, "-p", profile.String())
}

//go:build unix

package confine

import (
	_ "embed"
	"fmt"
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
	const writable = "(allow file-write* network-bind network-inbound network-outbound (subpath %s))"
	rules(writable, box.Writable...)
	rules("(allow network-outbound (subpath %s))", box.Sockets...)
	rules("(deny file-read-data file-write* (subpath %s))", g.Veiled...)
	rules("(allow file-read-data (subpath %s))", g.Shown...)
	for _, root := range box.Writable {
		for _, veiled := range g.Veiled {
			if root != veiled && Within(root, veiled) {
				rules(writable, root)
			}
		}
	}
	rules("(deny file-write* (subpath %s))", g.ReadOnly...)
	rules("(deny file-write-unlink (literal %s))", g.Pinned...)
	rules("(deny file-read* file-write* network-outbound (subpath %s))", g.Hidden...)
	return append(args, "-p", profile.String())
}

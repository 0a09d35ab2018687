package dshtest

import "os"

// WithoutNamespaces has the world's dsh run where the sandbox can't be
// enforced, as in most containers. It skips the test on other systems than Linux.
func (w *World) WithoutNamespaces() {
	Require(w.t, "unshare")
	Require(w.t, "setpriv")
	w.Binary = w.Write("../limited", `#!/bin/sh
exec unshare -Ur sh -c 'echo 0 >/proc/sys/user/max_user_namespaces && exec setpriv --bounding-set=-all "$@"' - `+Binary(w.t)+` "$@"`)
	if err := os.Chmod(w.Binary, 0o755); err != nil {
		w.t.Fatal(err)
	}
}

package halves

import (
	"io"
	"net/http"
)

// framePolicy gives the document an origin of its own and no network. The frame's sandbox attribute narrows it further.
const framePolicy = "sandbox allow-scripts allow-modals allow-downloads allow-pointer-lock; frame-ancestors 'self'; " +
	"default-src data: blob: 'unsafe-inline' 'unsafe-eval'; form-action 'none'"

// serveFrame gives a document that becomes the HTML in its address's fragment. It stands in
// for srcdoc, whose scripts the page's own policy refuses.
func serveFrame(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", framePolicy)
	_, _ = io.WriteString(w, "<!doctype html><script>document.currentScript.remove(); document.write(decodeURIComponent(location.hash.slice(1)))</script>")
}

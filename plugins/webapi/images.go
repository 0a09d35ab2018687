package webapi

import (
	"net/http"
	"path"

	"github.com/dsh/dsh/core/attachment"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/server"
)

// serveImages gives each stored image the address /attachments/<id>.
func (h *hub) serveImages() error {
	_, err := server.Service.Get(h.c).Register(h.c.AsFallback(), server.Route{Kind: server.Prefix, Path: "/attachments", Handler: http.HandlerFunc(h.serveImage)})
	return err
}

func (h *hub) serveImage(w http.ResponseWriter, r *http.Request) {
	var image attachment.Stored
	store, err := need(h.c, attachment.Service)
	if err == nil {
		image, err = store.ReadImage(r.Context(), llm.Attachment{ID: path.Base(r.URL.Path)})
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", image.Ref.MediaType)
	w.Header().Set("Cache-Control", "private, max-age=31536000, immutable") // the id is the content's hash
	_, _ = w.Write(image.Data)
}

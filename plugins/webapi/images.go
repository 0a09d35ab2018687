package webapi

import (
	"context"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/server"
)

func (h *hub) storeImage(context.Context, part) (llm.Block, error) {
	return llm.Block{}, server.Errorf("attachment-error", "no running plugin stores images")
}

package tui

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/attachment"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/plugins/tui/transcript"
)

// mentionedImage allows any neighbours but letters and digits of ASCII, as in "(@a.png)," and "看@a.png里".
var mentionedImage = sync.OnceValue(func() *regexp.Regexp {
	const ending = `\.(?i:png|jpe?g|gif|webp)`
	return regexp.MustCompile(`\B@(?:"([^"]+` + ending + `)"|(\S+?` + ending + `)(?:$|[^\w./-]|\.\B))`)
})

// images attaches the pictures that text names with @.
func (u *ui) images(ctx context.Context, text string) ([]llm.Block, error) {
	var images []attachment.Image
	for _, match := range mentionedImage().FindAllStringSubmatch(text, -1) {
		name := match[1] + match[2]
		if home, err := os.UserHomeDir(); err == nil && name[:2] == "~/" {
			name = filepath.Join(home, name[2:])
		} else if !filepath.IsAbs(name) {
			name = filepath.Join(agent.Cwd(u.agent()), name)
		}
		if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
			continue // it may be one that the agent is to make
		}
		data, err := bounded.File(name, bounded.Asset)
		if err != nil {
			return nil, err
		}
		images = append(images, attachment.Image{Data: data, Name: filepath.Base(name)})
	}
	if len(images) == 0 {
		return nil, nil
	}
	blocks, err := attachment.Blocks(ctx, u.c, images...)
	if err == nil {
		u.warnIfBlind(ctx)
	}
	return blocks, err
}

func (u *ui) warnIfBlind(ctx context.Context) {
	models, ok := llm.Service.Lookup(u.c)
	if !ok {
		return
	}
	model := u.agent().Model()
	if info, err := models.ResolveModelInfo(ctx, model.Provider, model.Model); err == nil && !info.TakesImages() {
		u.print(transcript.Warning(fmt.Sprintf("%s takes only text, so it won't see the picture. /model chooses another.", model.Model), u.width())...)
	}
}

package script

import (
	"testing"

	"github.com/dsh/dsh/internal/compile"
	"github.com/dsh/dsh/plugins/script/catalog"
)

func TestNobodyWaitsForTheNamesakeOfAPluginThatIsGone(t *testing.T) {
	r := new(resolver)
	provider := &version{resolver: r, script: compile.Script{Code: `ctx.provide("usage", mine)`}}
	r.namesakes.note(provider, catalog.Core())
	usage := r.namesakes.needs([]string{"usage"})[0]
	with := usage.ServiceName()
	provider.unload()
	if without := usage.ServiceName(); with != "plugin:usage" || without != "usage" {
		t.Errorf("usage meant %s with the plugin, and %s without it", with, without)
	}
}

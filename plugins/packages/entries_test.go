package packages_test

import (
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestAPluginSwitchesARowThatHasItsBundlesName(t *testing.T) {
	dshtest.Require(t, "node")
	w := dshtest.New(t)
	same := speaker("row-one", "1.0.0", "")
	same["cordis.patch.yml"] = speaker("one", "1.0.0", "")["cordis.patch.yml"]
	plugin(t, w, "--profile", "web", "add", write(w, "same", same))
	w.Plugin("switcher", `export const inject = ['loader']
		const flip = async (loader, disabled) => (await loader.resolve('row-one').update({ disabled }), loader.resolve('row-one').disabled)
		const drive = async ({ loader }) => [await flip(loader, true), await flip(loader, null)].join()
		export const apply = (ctx) => void ctx.on('app/ready', () => void drive(ctx).catch(String).then((end) => console.log('disabled: ' + end)))`)
	server := w.Start("web", "--no-open", "--port", "0", "--patch", w.Patches[0])
	server.WaitOutput("disabled: ")
	dshtest.Contains(t, server.Stderr(), "disabled: true,false")
}

package providers_test

import (
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestSetupAndImagesFromTypeScript(t *testing.T) {
	t.Parallel()
	dshtest.Require(t, "node")
	w := dshtest.New(t)
	w.Plugin("probe", `
export const inject = ['llm', 'llmSetup', 'attachments']
export async function apply(ctx) {
  ctx.llm.registerConfigurableProviders([{ provider: 'theirs', displayName: 'Theirs', settingsNs: 'their-llm', settingsPath: [] }])
  ctx.llm.registerModelDiscovery('their-llm', async (request) => [{ id: request.provider + '-1' }])
  const [model] = await ctx.llmSetup.discover({ provider: 'theirs' })
  const data = Buffer.from('UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==', 'base64')
  const ref = await ctx.attachments.saveImage({ data, mediaType: 'image/webp' })
  const stored = await ctx.attachments.readImage(ref)
  console.log('found', model.id, ctx.attachments.imageLimits.maxImagesPerMessage, ref.mediaType, stored.data[0])
}`)
	run := w.Task()
	dshtest.Contains(t, run.Stdout()+run.Stderr(), "found theirs-1 20 image/png 137")
}

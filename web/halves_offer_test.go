package web_test

import (
	"flag"
	"os"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/dshtest"
)

var update = flag.Bool("update", false, "rewrite the host's copy of what the page offers to halves")

func TestTheHostKnowsWhatIsOffered(t *testing.T) {
	dshtest.Require(t, "node")
	w := dshtest.New(t)
	addHalves(t, w, "asker", noHost, `return {inject: ['modules'], apply(ctx) { window.offered = ctx.modules.offered() }}`)
	offered := jsontext.Value(open(t, serve(t, w)).do(`return (await page.waitForFunction(() => window.offered)).jsonValue()`))
	const file = "../internal/offer/offered.json"
	if err := offered.Indent(jsontext.WithIndent("  ")); err != nil {
		t.Fatal(err)
	}
	offered = append(offered, '\n')
	if *update {
		if err := os.WriteFile(file, offered, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if kept, err := os.ReadFile(file); err != nil || string(kept) != string(offered) {
		t.Errorf("%s is out of date (%v): run this test with -update", file, err)
	}
}

func TestWhatAHalfLacksIsNamedBeforeInstallingAndAtLoad(t *testing.T) {
	dshtest.Require(t, "node")
	w := dshtest.New(t)
	addHalves(t, w, "wanting", noHost, `const cordis = require('@deepseek-ai/cordis')
		return {inject: ['slots'], apply(ctx) {
			window.later = () => cordis.Inject
			ctx.slots.inject('no.where', () => {})
			ctx.slots.inject('lender.place', () => {})
			ctx.inject(['extra'], () => {})
		}}`)
	addHalves(t, w, "lender", noHost, `return {apply(ctx) {
		ctx.slots.register({name: 'shell.overlay', id: 'lender', children: {'lender.place': {kind: 'list', scope: 'root'}}}, () => null) }}`)
	run := w.Run("plugin", "check", "wanting")
	dshtest.Contains(t, run.Stdout(), "uses the export Inject (@deepseek-ai/cordis)", "uses the slot no.where", "looks for the service extra")
	if run.ExitCode() != 0 {
		t.Fatal(run)
	}
	open(t, serve(t, w)).do(`await toasted('Parts of wanting may not work: dsh has no export Inject (@deepseek-ai/cordis), slot no.where')
		assert.doesNotMatch(await page.evaluate(() => [...toasts].join()), /lender|extra/)`)
}

package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/preset"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/undo"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/opening"
	"github.com/dsh/dsh/plugins/tui/paint"
)

// pickers ask for the input of shared commands. One with nothing to offer
// returns "", and the bare command speaks for itself.
func (u *ui) pickers() map[string]func(context.Context) (string, error) {
	return map[string]func(context.Context) (string, error){
		"model": u.pickModel, "effort": u.pickEffort, "permission": u.pickPermission, "preset": u.pickPreset, "rewind": u.pickRewind,
	}
}

// pick offers options, starting at the current one.
func (u *ui) pick(ctx context.Context, title, current string, options []option) (string, error) {
	if len(options) == 0 {
		return "", nil
	}
	d := &dialog{title: title, field: filterField, options: options}
	if i := slices.IndexFunc(options, func(o option) bool { return o.value == current }); i >= 0 {
		d.at, options[i].label = i, options[i].label+" ✓"
	}
	return u.choose(ctx, d)
}

func (u *ui) pickModel(ctx context.Context) (string, error) {
	models, ok := llm.Service.Lookup(u.c)
	if !ok {
		return "", nil
	}
	var options []option
	current := u.agent().Model()
	for _, provider := range models.ListProviders() {
		listed, err := models.ListModels(ctx, provider.ID)
		u.report(err)
		for _, model := range listed {
			name := provider.ID + "/" + model.ID
			options = append(options, option{label: name, detail: cmp.Or(model.Description, model.Name), value: name})
		}
	}
	return u.pick(ctx, "Model (/login adds providers)", current.Provider+"/"+current.Model, options)
}

func (u *ui) pickEffort(ctx context.Context) (string, error) {
	models, ok := llm.Service.Lookup(u.c)
	if !ok {
		return "", nil
	}
	current := u.agent().Model()
	model, err := models.ResolveModelInfo(ctx, current.Provider, current.Model)
	if err != nil || model.Reasoning == nil {
		return "", err
	}
	var options []option
	for _, effort := range model.Reasoning.Efforts {
		options = append(options, option{label: effort.ID, value: effort.ID})
	}
	return u.pick(ctx, "Effort", cmp.Or(current.ReasoningEffort, model.Reasoning.DefaultEffort), options)
}

func (u *ui) pickPermission(ctx context.Context) (string, error) {
	presets, ok := machine.Permissions.Lookup(u.c)
	if !ok {
		return "", nil
	}
	var options []option
	for _, name := range presets.Names() {
		p, _ := presets.Resolve(name) // it is listed
		options = append(options, option{label: name, detail: cmp.Or(p.Description, "approvals: "+string(p.Approval)), value: name})
	}
	return u.pick(ctx, "Permission", presets.Current(u.agent().Session()), options)
}

func (u *ui) pickPreset(ctx context.Context) (string, error) {
	presets, ok := preset.Service.Lookup(u.c)
	if !ok {
		return "", nil
	}
	all, err := presets.List(ctx)
	if err != nil {
		return "", err
	}
	var options []option
	for _, p := range all {
		options = append(options, option{label: p.ID, detail: cmp.Or(p.Broken, p.Description), value: p.ID})
	}
	current := presets.Current(u.agent())
	if u.agent().Session().Latest(string(session.TurnStart)) == nil {
		return u.pick(ctx, "Preset", current, options)
	}
	choice := u.likeNow("")
	if choice.Preset, err = u.pick(ctx, "Preset (another one starts a new session)", current, options); err != nil || choice.Preset == current {
		return "", err
	}
	return "", cmp.Or(u.switchTo(ctx, choice, "New session"), errDismissed) // nothing is left for the command to do
}

func (u *ui) pickRewind(ctx context.Context) (string, error) {
	service, ok := undo.Service.Lookup(u.c)
	if !ok {
		return "", nil
	}
	s := u.agent().Session()
	points, err := service.Points(ctx, s)
	if err != nil {
		return "", err
	}
	var options []option
	for _, p := range slices.Backward(points) {
		label := "(a turn that a plugin began)"
		if p.Prompt != nil {
			label = cut.Head(llm.TextOf(p.Prompt.Content), 400)
		}
		detail := paint.Count(p.Files, "file") + " changed · " + ago(p.Time)
		options = append(options, option{label: fmt.Sprintf("%d. %s", p.Turn, label), detail: detail, value: strconv.Itoa(p.Turn)})
	}
	if service.CanRedo(s) {
		options = slices.Insert(options, 0, option{label: "Take back the last rewind", value: "undo"})
	}
	chosen, err := u.pick(ctx, "Rewind to before", "", options)
	turn, notTurn := strconv.Atoi(chosen)
	if err != nil || notTurn != nil {
		return chosen, err
	}
	diff, err := service.Preview(ctx, s, undo.Request{Turn: turn, Scope: undo.Both})
	if err != nil {
		return "", err
	}
	scope, err := u.choose(ctx, scopeDialog(turn, diff))
	return chosen + " " + scope, err
}

func scopeDialog(turn int, diff undo.Diff) *dialog {
	text := "No file would change."
	if len(diff.Files) > 0 {
		text = paint.Count(len(diff.Files), "file") + " would change:"
	}
	for _, file := range diff.Files {
		text += "\n  " + paint.OneLine(file.Path) + paint.Dim.On(fmt.Sprintf(" %s +%d −%d", file.Status, file.Added, file.Removed))
		if file.Conflict {
			text += paint.Red.On(" you have changed it since")
		}
	}
	for _, note := range diff.Notes {
		text += "\n" + paint.Dim.On(paint.OneLine(note))
	}
	return &dialog{title: fmt.Sprint("Rewind to before turn ", turn), body: func(width int) []string { return paint.Wrap(text, width) }, options: []option{
		{key: "b", label: "Both conversation and files", value: ""},
		{key: "c", label: "Conversation only", value: string(undo.Conversation)},
		{key: "f", label: "Files only", value: string(undo.Files)},
	}}
}

// pickSession resumes the session with an id, or one that the user picks from this folder's.
func (u *ui) pickSession(ctx context.Context, id string) error {
	store, ok := session.Persistence.Lookup(u.c)
	if !ok {
		return errors.New("no plugin stores sessions")
	}
	if id == "" {
		listings, err := store.List(ctx)
		if err != nil {
			return err
		}
		var options []option
		for _, l := range listings {
			if l.Cwd != u.run.Cwd || l.Origin == session.FromSubagent || l.ID == u.agent().ID() {
				continue
			}
			detail := ago(l.UpdatedAt)
			if l.ParentSession != "" { // it has the title of the one that it came from
				detail += " · rewound or forked"
			}
			options = append(options, option{label: cmp.Or(l.Title, l.ID), detail: cmp.Or(l.Problem, detail), value: l.ID})
		}
		if id, err = u.pick(ctx, "Resume a session", "", options); id == "" {
			return cmp.Or(err, errors.New("this folder has no other session; dsh sessions list shows all"))
		}
	}
	return u.switchTo(ctx, opening.Choice{Resume: id}, "Resumed")
}

func ago(milliseconds int64) string { return humanize.Time(time.UnixMilli(milliseconds)) }

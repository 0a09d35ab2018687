// Package storetest checks that a [session.Backend] keeps the promises on which
// the rest of dsh relies, so that a database can replace the files.
package storetest

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/kernel"
)

// Run checks a backend. Fresh makes empty storage and returns a way to connect
// to it; each connection stands for another process.
func Run(t *testing.T, fresh func(t *testing.T) (connect func() session.Backend)) {
	for name, check := range map[string]func(*suite){
		"EventsComeBackExactly":       (*suite).roundTrip,
		"NothingIsStoredBeforeEvents": (*suite).lazy,
		"BatchesAreWrittenUnasked":    (*suite).batches,
		"ASessionHasOneWriter":        (*suite).oneWriter,
		"AnIDIsUsedOnce":              (*suite).uniqueIDs,
		"AnyTextIsAnID":               (*suite).oddIDs,
		"OnlyLoadStoresARepair":       (*suite).repair,
		"TheLastChangedComesFirst":    (*suite).order,
		"GeneratedIDsCanBeShortened":  (*suite).prefixes,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(&suite{T: t, c: Context(t), connect: fresh(t), cwd: t.TempDir()})
		})
	}
}

type suite struct {
	*testing.T
	c       *kernel.Context
	connect func() session.Backend
	cwd     string
}

func (t *suite) store() session.Store { return session.NewStore(t.c, t.connect()) }

func (t *suite) open(history *session.History, writer session.Writer, err error) *Script {
	t.Helper()
	Check(t, err)
	s := session.Open(t.c, history, writer)
	t.Cleanup(func() { Check(t, s.Close()) })
	return &Script{T: t, Session: s}
}

func (t *suite) create(header session.Header) *Script {
	t.Helper()
	writer, err := t.connect().Create(header)
	return t.open(session.NewHistory(header), writer, err)
}

// stored makes a closed session of one turn.
func (t *suite) stored(header session.Header) {
	s := t.create(header)
	s.Turn("hello")
	Check(t, s.Close())
}

func (t *suite) read(id string) *session.History {
	t.Helper()
	history, err := t.connect().Read(t.Context(), id)
	Check(t, err)
	return history
}

func (t *suite) fails(err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func (t *suite) listed() (ids []string) {
	listings, err := t.connect().List(t.Context())
	Check(t, err)
	for _, listing := range listings {
		ids = append(ids, listing.ID)
	}
	return ids
}

func (t *suite) roundTrip() {
	header := session.Header{
		ID: "a", CreatedAt: 7, Cwd: t.cwd, ParentSession: "p", Origin: session.FromSubagent, DelegationDepth: 2, AgentPreset: "code",
	}
	s := t.create(header)
	s.Turn("one")
	first := s.Nodes()[0].Seq
	s.log(s.Append("mine/note", map[string]any{"deep": []any{1.5, nil, "\u2028"}}, session.Placement{}))
	replace := session.Placement{Sources: []int{first}, Op: &session.SurfaceOp{Replace: true, Start: first, End: first}}
	s.log(session.UserMessage.Place(s.Session, llm.UserText("summary"), replace))
	Check(t, s.Close())

	s = t.open(t.connect().Open(t.Context(), "a"))
	s.Turn(strings.Repeat("a long prompt ", 30_000))
	got := t.read("a")
	if got.Header() != header || Lines(got.Log()) != Lines(s.Log()) {
		t.Errorf("read %+v with other events than were written to %+v", got.Header(), header)
	}
	if messages := got.Messages(); len(messages) != 8 || llm.TextOf(messages[0].Content) != "summary" {
		t.Errorf("the surface has %d messages or lost its replacement", len(messages))
	}
}

func (t *suite) lazy() {
	s := t.create(session.Header{ID: "a"})
	Check(t, errors.Join(s.Commit(session.Synced), s.Close()))
	if ids := t.listed(); len(ids) > 0 {
		t.Errorf("listed %q", ids)
	}
	_, err := t.connect().Read(t.Context(), "a")
	t.fails(err, session.ErrNotFound)
	_, _, err = t.connect().Open(t.Context(), "a")
	t.fails(err, session.ErrNotFound)
	t.fails(t.connect().Remove(t.Context(), "a"), session.ErrNotFound)
}

func (t *suite) batches() {
	s := t.create(session.Header{ID: "a"})
	s.Turn("one")
	s.Ask("two")
	for deadline := time.Now().Add(time.Minute); Lines(t.read("a").Log()) != Lines(s.Log()); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the events were never written")
		}
	}
}

func (t *suite) oneWriter() {
	s := t.create(session.Header{ID: "a"})
	for range 2 {
		s.Turn("one")
		_, _, err := t.connect().Open(t.Context(), "a")
		t.fails(err, session.ErrBusy)
		t.fails(t.connect().Remove(t.Context(), "a"), session.ErrBusy)
		Check(t, s.Close())
		s = t.open(t.connect().Open(t.Context(), "a"))
	}
	Check(t, s.Close())
	Check(t, t.connect().Remove(t.Context(), "a"))
	if ids := t.listed(); len(ids) > 0 {
		t.Errorf("listed %q after its removal", ids)
	}
}

func (t *suite) uniqueIDs() {
	header := session.Header{ID: "a", Cwd: t.cwd}
	late, err := t.connect().Create(header)
	Check(t, err)
	t.stored(header)
	want := Lines(t.read("a").Log())
	_, err = t.connect().Create(session.Header{ID: "a", Cwd: filepath.Dir(t.cwd)})
	t.fails(err, session.ErrExists)

	other := &Script{T: t, Session: session.New(t.c, header)}
	other.Turn("another")
	t.fails(late.Write(other.Log(), session.Synced), session.ErrExists)
	Check(t, late.Close())
	if Lines(t.read("a").Log()) != want {
		t.Error("a second writer changed the session")
	}
}

func (t *suite) oddIDs() {
	ids := []string{".", "..", "../up", "a/b", "a~002Fb", "会话 😀", "it's; --"}
	for _, id := range ids {
		t.stored(session.Header{ID: id, Cwd: t.cwd})
		if got := t.read(id).Header().ID; got != id {
			t.Errorf("read %q for %q", got, id)
		}
	}
	got, err := t.connect().IDs(t.Context())
	Check(t, err)
	if slices.Sort(ids); !slices.Equal(slices.Sorted(slices.Values(got)), ids) {
		t.Errorf("got the ids %q, want %q", got, ids)
	}
}

func (t *suite) repair() {
	s := t.create(session.Header{ID: "a"})
	s.Ask("one")
	s.Reply("", "c1")
	Check(t, s.Close())
	stored := func() int {
		tail, err := t.store().ReadFrom(t.Context(), "a", 1)
		Check(t, err)
		return 1 + len(tail.Events)
	}
	const closers = 3 // the call's result, the step's end and the turn's
	inspected, err := t.store().Inspect(t.Context(), "a")
	if err != nil || len(inspected.Events) != s.Seq()+closers || stored() != s.Seq() {
		t.Errorf("of %d events, Inspect gave %d and left %d: %v", s.Seq(), len(inspected.Events), stored(), err)
	}
	loaded, err := t.store().Load(t.Context(), "a")
	if err != nil || len(loaded.Events) != s.Seq()+closers || stored() != s.Seq()+closers {
		t.Errorf("of %d events, Load gave %d and left %d: %v", s.Seq(), len(loaded.Events), stored(), err)
	}
}

func (t *suite) order() {
	latest := func(cwd string) string {
		id, err := t.connect().Latest(t.Context(), cwd)
		Check(t, err)
		return id
	}
	dashed, nested := filepath.Join(t.cwd, "a-b"), filepath.Join(t.cwd, "a", "b")
	t.stored(session.Header{ID: "old", CreatedAt: 1, Cwd: dashed})
	t.stored(session.Header{ID: "new", CreatedAt: 2, Cwd: dashed})
	t.stored(session.Header{ID: "child", CreatedAt: 3, Cwd: dashed, Origin: session.FromSubagent, DelegationDepth: 1})
	t.stored(session.Header{ID: "elsewhere", CreatedAt: 4, Cwd: nested})
	if got := t.listed(); !slices.Equal(got, []string{"elsewhere", "child", "new", "old"}) {
		t.Errorf("listed %q", got)
	}
	if got := []string{latest(dashed), latest(nested), latest(t.cwd)}; !slices.Equal(got, []string{"new", "elsewhere", ""}) {
		t.Errorf("the latest are %q", got)
	}
	// A store's clock may be coarse, so the session goes on until that shows.
	s := t.open(t.connect().Open(t.Context(), "old"))
	for deadline := time.Now().Add(time.Minute); latest(dashed) != "old" || t.listed()[0] != "old"; s.Turn("again") {
		if time.Now().After(deadline) {
			t.Fatal("a session that was resumed never came first")
		}
	}
}

func (t *suite) prefixes() {
	const one, two = "session-abcd1111-0000-4000-8000-000000000000", "session-abcd2222-0000-4000-8000-000000000000"
	for _, id := range []string{one, two, "job-10"} {
		t.stored(session.Header{ID: id})
	}
	for given, want := range map[string]string{
		one: one, "abcd1": one, "session-abcd2": two, "job-10": "job-10", "job-1": "", "abcd": "", "abce": "", "": "",
	} {
		if got, err := t.store().Resolve(t.Context(), given); got != want || (err == nil) != (want != "") {
			t.Errorf("Resolve(%q) = %q, %v; want %q", given, got, err, want)
		}
	}
}

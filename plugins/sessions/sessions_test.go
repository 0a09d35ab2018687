package sessions_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/session/storetest"
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/sessions"
)

var check = storetest.Check

func start(t *testing.T) (*kernel.Context, session.Sessions) {
	c := storetest.Context(t)
	check(t, c.Mount(sessions.Plugin, kernel.Options{}).Wait(t.Context()))
	service, _ := session.Service.Lookup(c)
	return c, service
}

func TestASessionClosesWithItsContext(t *testing.T) {
	c, service := start(t)
	var heard []string
	session.Created.On(c, func(s *session.Session) { heard = append(heard, "created "+s.ID()) })
	session.Disposed.On(c, func(s *session.Session) { heard = append(heard, "disposed "+s.ID()) })
	owner := c.Fork("owner", nil)
	s, err := service.Create(owner, "a", session.CreateOptions{})
	check(t, err)
	if _, err := service.Create(c, "a", session.CreateOptions{}); !errors.Is(err, session.ErrExists) || service.Get("a") != s {
		t.Errorf("a second session with the id gave %v", err)
	}
	owner.Fiber().Dispose()
	check(t, owner.Fiber().Wait(t.Context()))
	if _, err := s.BeginTurn(); !errors.Is(err, session.ErrClosed) || len(service.List()) > 0 {
		t.Errorf("the session outlived its context: %v", err)
	}
	if !slices.Equal(heard, []string{"created a", "disposed a"}) {
		t.Errorf("heard %q", heard)
	}
	if _, err := service.Create(owner, "b", session.CreateOptions{}); err == nil || len(service.List()) > 0 {
		t.Error("a context that has ended opened a session")
	}
}

func TestForksAndSeedsCopyWholeTurns(t *testing.T) {
	c, service := start(t)
	parent, err := service.Create(c, "", session.CreateOptions{Meta: session.Header{Cwd: t.TempDir()}})
	check(t, err)
	s := &storetest.Script{T: t, Session: parent}
	s.Turn("one")
	first, events, boundary := storetest.Lines(s.Log()), s.Events(), s.Seq()-1
	s.Ask("two")
	for want, at := range map[error]*int{session.ErrOpenTurn: nil, session.ErrBoundary: new(s.Seq())} {
		if _, err := service.Fork(c, parent, at, ""); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	fork, err := service.Fork(c, parent, &boundary, "")
	check(t, err)
	if h := fork.Header(); h.ParentSession != parent.ID() || h.SeedLength != boundary+1 || h.Cwd != parent.Header().Cwd {
		t.Errorf("the fork's header is %+v", h)
	}
	seeded, err := service.Create(c, "", session.CreateOptions{Seed: events})
	check(t, err)
	for _, child := range []*session.Session{fork, seeded} {
		added, ok := strings.CutPrefix(storetest.Lines(child.Log()), first)
		if !ok || !strings.HasPrefix(added, `{"type":"session/end-seed"`) {
			t.Errorf("the copy goes on with %.80s", added)
		}
		if turn, err := child.BeginTurn(); turn != 2 || err != nil || len(child.DeriveMessages()) != 4 {
			t.Errorf("the copy began turn %d: %v", turn, err)
		}
	}
	for _, bad := range []session.CreateOptions{{Seed: events[1:]}, {Meta: session.Header{Cwd: "relative"}}} {
		if _, err := service.Create(c, "", bad); err == nil {
			t.Errorf("accepted %+v", bad.Meta)
		}
	}
}

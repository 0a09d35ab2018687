package schedule

import (
	"cmp"
	"context"
	_ "embed" // for the Markdown beside this file
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/jsonx"
)

//go:embed create.md
var createDescription string

const (
	minEverySeconds = 300
	maxSeconds      = 100 * 365 * 24 * 60 * 60
)

type createArgs struct {
	Prompt string         `json:"prompt"`
	After  int64          `json:"after_seconds,omitzero"`
	Every  int64          `json:"every_seconds,omitzero" jsonschema:"300 or more."`
	At     jsontext.Value `json:"at,omitzero" jsonschema:"RFC 3339 with an offset, or {date, time, time_zone}."`
}

type deleteArgs struct {
	ID string `json:"id"`
}

// entry is a reminder as the tools show it.
type entry struct {
	reminder
	State        string `json:"state"`
	DeliveryMode string `json:"deliveryMode"`
}

type deletion struct {
	ID      string `json:"id"`
	Deleted bool   `json:"deleted"`
	Code    string `json:"code,omitzero"`
}

func entryOf(r reminder) entry {
	if r.due(time.Now()) {
		return entry{r, "overdue", "session-local"}
	}
	return entry{r, "scheduled", "session-local"}
}

func failure(code, message string) error {
	return tool.Errorf("ScheduleError", code, "%s: %s", code, message)
}

func (s *scheduler) registerTools() error {
	for _, definition := range []*tool.Definition{
		tool.New("schedule_create", strings.TrimSpace(createDescription), locked(s, create)),
		tool.New("schedule_list", "List this session's reminders.", locked(s, list)),
		tool.New("schedule_delete", "Cancel a reminder.", locked(s, remove)),
	} {
		definition.Effects, definition.Offered = tool.NoEffects, agent.TopLevel
		if _, err := tool.Service.Get(s.c).Register(s.c, definition); err != nil {
			return err
		}
	}
	return nil
}

// locked runs a tool's body while nothing fires, and answers once its change is on disk.
func locked[A, V any](s *scheduler, body func(*session.Session, A) (V, error)) func(context.Context, *tool.Call, A) (V, error) {
	return func(_ context.Context, call *tool.Call, args A) (value V, err error) {
		if call.Agent == nil || !agent.TopLevel(call.Agent) {
			return value, errors.New("only a top-level agent has reminders")
		}
		defer s.follow(call.Agent)
		log := call.Agent.Session()
		t := s.timers.Of(log)
		t.Lock()
		defer t.Unlock()
		if value, err = body(log, args); err != nil {
			return value, err
		}
		return value, log.Commit(session.Synced)
	}
}

func create(log *session.Session, args createArgs) (entry, error) {
	r, err := args.reminder(time.Now())
	if err != nil {
		return entry{}, err
	}
	r.ID = fmt.Sprint("schedule-", logged.Of(log).created+1)
	_, err = changed.Append(log, change{Version: 1, Operation: "create", Schedule: &r})
	return entryOf(r), err
}

func list(log *session.Session, _ struct{}) (entries []entry, _ error) {
	for _, r := range logged.Of(log).active {
		entries = append(entries, entryOf(r))
	}
	return entries, nil
}

func remove(log *session.Session, args deleteArgs) (deletion, error) {
	if !slices.ContainsFunc(logged.Of(log).active, func(r reminder) bool { return r.ID == args.ID }) {
		return deletion{ID: args.ID, Code: "schedule_not_found"}, nil
	}
	_, err := changed.Append(log, change{Version: 1, Operation: "delete", ID: args.ID})
	return deletion{ID: args.ID, Deleted: true}, err
}

func (args createArgs) reminder(now time.Time) (r reminder, err error) {
	r = reminder{Prompt: strings.TrimSpace(args.Prompt), AfterSeconds: args.After, EverySeconds: args.Every}
	seconds, hasAt := cmp.Or(args.After, args.Every), !slices.Contains([]string{"", "null", `""`}, string(args.At))
	at := now.Add(time.Duration(seconds) * time.Second)
	switch {
	case r.Prompt == "":
		err = failure("invalid_prompt", "the prompt is empty")
	case hasAt == (seconds != 0) || args.After != 0 && args.Every != 0:
		err = failure("invalid_selector", "give exactly one of after_seconds, every_seconds and at")
	case seconds < 0:
		err = failure("invalid_rule", "seconds must be positive")
	case seconds > maxSeconds:
		err = failure("time_out_of_range", "that is more than 100 years away")
	case args.After != 0:
		r.Kind = "after"
	case args.Every >= minEverySeconds:
		r.Kind = "every"
	case args.Every != 0:
		err = failure("frequency_too_high", "every_seconds must be 300 or more")
	default:
		r.Kind = "at"
		if at, err = parseTime(args.At); err == nil && !at.After(now) {
			err = failure("not_future", "that time has passed; it is now "+format(now))
		} else if at.Sub(now) > maxSeconds*time.Second {
			err = failure("time_out_of_range", "that is more than 100 years away")
		}
	}
	r.ScheduledAt = format(at)
	return r, err
}

func parseTime(given jsontext.Value) (at time.Time, err error) {
	var local struct {
		Date string `json:"date"`
		Time string `json:"time"`
		Zone string `json:"time_zone"`
	}
	malformed := failure("invalid_rule", `at is like "2030-01-31T09:00:00+01:00" or {"date":"2030-01-31","time":"09:00:00","time_zone":"Europe/Paris"}`)
	if jsonx.Unmarshal(given, &at) == nil {
		return at, nil
	}
	if jsonx.Unmarshal(given, &local) != nil {
		return at, malformed
	}
	zone, err := time.LoadLocation(local.Zone)
	if err != nil || local.Zone == "" {
		return at, failure("invalid_time_zone", "time_zone is UTC or a name like Europe/Paris")
	}
	if strings.Count(local.Time, ":") == 1 {
		local.Time += ":00"
	}
	wall, err := time.Parse(time.DateTime, local.Date+" "+local.Time)
	if err != nil {
		return at, malformed
	}
	at = time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), zone)
	if at.Format(time.DateTime) != wall.Format(time.DateTime) {
		return at, failure("invalid_rule", "the clocks skip that time in "+local.Zone)
	}
	return at, nil
}

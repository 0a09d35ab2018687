package agent

import "errors"

// ErrInboxKept matches the cause of a turn that was cancelled with
// [CancelOptions.KeepInbox]. A loop then puts back what it has claimed and not yet logged.
var ErrInboxKept = errors.New("the inbox is kept")

package loop

import (
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/prompt"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/jsonx"
)

// factsPlugin is the source by which DeepSeek Harness knows these messages too.
const factsPlugin = "@deepseek-ai/dsh-system-prompt"

// knownFacts follows the history to the last facts that the model can still see.
var knownFacts session.Local[factsCursor]

type factsCursor struct {
	rewrites, read int
	text           string
}

// logFacts appends the prompt's contexts as a message when they differ from
// what the model last saw. Earlier messages stay, and so does the provider's cache.
func logFacts(log *session.Session, facts []prompt.Part) error {
	known := knownFacts.Of(log)
	if rewrites := log.Rewrites(); rewrites != known.rewrites {
		*known = factsCursor{rewrites: rewrites}
	}
	history := log.DeriveMessages()
	for _, message := range history[min(known.read, len(history)):] {
		if message.Source.Plugin == factsPlugin {
			known.text = llm.TextOf(message.Content)
		}
	}
	known.read = len(history)

	text := "<runtime-context>\n" + prompt.Join(facts) + "\n</runtime-context>"
	if text == known.text || len(facts) == 0 && known.text == "" {
		return nil
	}
	source := llm.Source{
		Kind: llm.FromPlugin, Plugin: factsPlugin, Form: "snapshot",
		Extra: jsonx.Must(struct {
			Sections []prompt.Part `json:"sections"`
		}{facts}),
	}
	_, err := session.UserMessage.Append(log, llm.NewMessage(llm.User, source, llm.Text(text)))
	return err
}

package webpages

import (
	"testing"

	"github.com/dsh/dsh/dshtest"
	"github.com/dsh/dsh/internal/jsonx"
)

func TestAConfigShowsNoSecret(t *testing.T) {
	var config, described any
	const text = `{"apiKey":"SECRET","apiKeyEnv":"SHOWN1","maxTokens":5,"pin":"SECRET","env":{"A":"SECRET"},
		"servers":[{"headers":{"X":"SECRET"},"url":"https://u:SECRET@example.com","name":"SHOWN2"}],
		"args":["--token","SECRET","--api-key=SECRET","SHOWN3"],"accessToken":{"__jsExpr":"'SECRET'"}}`
	if err := jsonx.Unmarshal([]byte(text), &config); err != nil {
		t.Fatal(err)
	}
	described = object{"properties": object{"pin": object{"writeOnly": true}}}
	shown := string(jsonx.Must(masked(config, described, false)))
	dshtest.Lacks(t, shown, "SECRET")
	for _, want := range []string{"SHOWN1", "SHOWN2", "SHOWN3", `"maxTokens":5`} {
		dshtest.Contains(t, shown, want)
	}
}

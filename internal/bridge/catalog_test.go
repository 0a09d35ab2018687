package bridge

import "testing"

func TestName(t *testing.T) {
	for goName, want := range map[string]string{
		"ID": "id", "Get": "get", "SessionID": "sessionId", "FileURL": "fileUrl", "URLPath": "urlPath", "ChildIDs": "childIds", "ListModels": "listModels",
	} {
		if got := Name(goName); got != want {
			t.Errorf("Name(%s) = %s, want %s", goName, got, want)
		}
	}
}

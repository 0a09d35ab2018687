package web_test

import (
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestThePageSpeaksTheBrowsersLanguage(t *testing.T) {
	b := open(t, serve(t, dshtest.New(t)), dshtest.Args{"locale": "zh-CN"})
	b.do(`await see('新会话'); await inspect('new-zh')`)
}

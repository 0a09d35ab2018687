package promptfile

import (
	"strings"
	"testing"
)

func TestFrontMatterAsPeopleWriteIt(t *testing.T) {
	for text, want := range map[string]string{
		"---\ndescription: plain\n---\nbody":                                   "plain",
		"\n--- \nDescription: 'quoted: yes'\n---\t\nbody":                      "quoted: yes",
		"---\ndescription: Use when: asked\n  twice\nname: x\n---\nbody":       "Use when: asked twice",
		"---\ndescription: >\n  one\n  two\nargument-hint: [a] [b]\n---\nbody": "one two",
		"---\ndescription:\u00a0spaced\n---\nbody":                             "spaced",
		"---\ndescription: `x` does \"y\"\n---\nbody":                          "`x` does \"y\"",
		"---\n# nothing\n---\nbody":                                            "body",
		"body":                                                                 "body",
	} {
		document, err := Split("f.md", text)
		if err != nil || document.Description() != want || document.Body != "body" {
			t.Errorf("%q gave %q, %q, %v", text, document.Description(), document.Body, err)
		}
	}
}

func TestBadFrontMatter(t *testing.T) {
	for text, want := range map[string]string{
		"---\nname: x\nbody":           "no closing",
		"---\nname: x\nname: y\n---\n": "f.md:3",
		"---\njust words\n---\n":       "key: value",
	} {
		if _, err := Split("f.md", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}

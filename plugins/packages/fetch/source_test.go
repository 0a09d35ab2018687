package fetch

import "testing"

func TestSourcesAreSavedAsPnpmReadsThem(t *testing.T) {
	for typed, want := range map[string]string{
		"github:a/b#v1":                        "git+https://github.com/a/b#v1",
		"a/b":                                  "git+https://github.com/a/b",
		"https://github.com/a/b\u2011c/":       "git+https://github.com/a/b-c",
		"githttps://github.com/a/b":            "git+https://github.com/a/b",
		"https://github.com/a/b/tree/main/x/y": "git+https://github.com/a/b#main&path:/x/y",
		"git@example.com:a/b.git":              "git+ssh://git@example.com:a/b.git",
		"git+ssh://git@example.com:22/a/b":     "git+ssh://git@example.com:22/a/b",
		"https://example.com/a.tgz?x=1":        "https://example.com/a.tgz?x=1",
		"@a/b@^1.2":                            "@a/b@^1.2",
		"--upload-pack=x":                      "", "ext::sh -c x": "", "git+ext://x": "", "ssh://-oProxyCommand=x/a": "",
		"github:a/b#--orphan": "", "github:a/b#path:../x": "", "a\nb": "", "": "",
	} {
		source, err := Parse(typed, t.TempDir())
		if (err != nil) != (want == "") || err == nil && source.String() != want {
			t.Errorf("%q gave %q, %v; want %q", typed, source, err, want)
		}
		if again, _ := Parse(want, t.TempDir()); err == nil && again != source {
			t.Errorf("%q is read back as %#v", want, again)
		}
	}
}

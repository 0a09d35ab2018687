package subprocess

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/envfile"
)

// minSecret is the length from which a secret's value is looked for in other variables.
const minSecret = 16

var keySetting = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`apiKeyEnv["']?\s*:\s*["']?(\w+)`) })

// keyNames lists the variables that settings and patches take keys from, whatever they are called.
func (s *service) keyNames() (names []string) {
	search := func(text []byte) {
		if bytes.Contains(text, []byte("apiKeyEnv")) {
			for _, match := range keySetting().FindAllSubmatch(text, -1) {
				names = append(names, string(match[1]))
			}
		}
	}
	if stored, ok := settings.Service.Lookup(s.c); ok {
		for _, namespace := range []string{"llm-pi-ai", "llm-deepseek", "web-search-deepseek"} {
			search(stored.Stored(namespace))
		}
	}
	if loader, ok := launch.LoaderService.Lookup(s.c); ok {
		for _, file := range loader.Files() {
			text, _ := bounded.File(file, bounded.Config) // the loader has reported one that can't be read
			search(text)
		}
	}
	return names
}

func sensitive(name string) bool {
	name = strings.ToUpper(name)
	if strings.HasPrefix(name, "GIT_CONFIG_KEY_") {
		return false // without it, GIT_CONFIG_COUNT stops every git command
	}
	return slices.ContainsFunc([]string{"KEY", "PASSWORD", "PASSWD", "PASSPHRASE", "SECRET", "TOKEN"}, func(word string) bool { return strings.Contains(name, word) })
}

// environment is ours without secrets, copies of them and DSH_*, under extra.
func environment(keyNames []string, cwd string, extra map[string]string) []string {
	var secrets []string
	env := slices.DeleteFunc(envfile.CommandEnviron(), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		secret := sensitive(name) || slices.Contains(keyNames, name)
		if secret && len(value) >= minSecret && !strings.ContainsAny(value, `/\`) { // not a key file's path
			secrets = append(secrets, value)
		}
		_, replaced := extra[name]
		return secret || replaced || name == "PWD" || strings.HasPrefix(strings.ToUpper(name), "DSH_")
	})
	env = slices.DeleteFunc(env, func(entry string) bool {
		return slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(entry, secret) })
	})
	for name, value := range extra {
		env = append(env, name+"="+value)
	}
	if _, given := extra["PWD"]; !given {
		env = append(env, "PWD="+cwd)
	}
	return env
}

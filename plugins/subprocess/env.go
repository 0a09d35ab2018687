package subprocess

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dsh/dsh/core/settings"
)

// minSecret is the length from which a secret's value is looked for in other variables.
const minSecret = 16

var keySetting = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"apiKeyEnv"\s*:\s*"([^"]+)"`) })

// keyNames lists the variables that the user's settings take keys from, whatever they are called.
func (s *service) keyNames() (names []string) {
	stored, ok := settings.Service.Lookup(s.c)
	if !ok {
		return nil
	}
	for _, namespace := range []string{"llm-pi-ai", "llm-deepseek", "web-search-deepseek"} {
		if section := stored.Stored(namespace); len(section) > 0 {
			for _, match := range keySetting().FindAllSubmatch(section, -1) {
				names = append(names, string(match[1]))
			}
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
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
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

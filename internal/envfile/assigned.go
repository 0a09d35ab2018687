package envfile

import (
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
)

// assigned is what plugins have done to process.env: nil for a name that they deleted.
var assigned = map[string]*string{}

// Assign sets a variable for the commands that start from now on, or with nil removes it.
// dsh's own environment stays as it is, so a proxy meant for commands gets no request to a model.
func Assign(name string, value *string) {
	mu.Lock()
	defer mu.Unlock()
	assigned[canonical(name)] = value
}

// ForgetAssigned undoes every [Assign].
func ForgetAssigned() {
	mu.Lock()
	defer mu.Unlock()
	clear(assigned)
}

// CommandEnviron is os.Environ as [Assign] has changed it. It still holds keys.
func CommandEnviron() []string {
	mu.Lock()
	defer mu.Unlock()
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, changed := assigned[canonical(name)]
		return changed
	})
	for _, name := range slices.Sorted(maps.Keys(assigned)) {
		if value := assigned[name]; value != nil {
			env = append(env, name+"="+*value)
		}
	}
	return env
}

// CommandPath is the PATH of [CommandEnviron].
func CommandPath() string {
	mu.Lock()
	defer mu.Unlock()
	if path := assigned["PATH"]; path != nil {
		return *path
	}
	return os.Getenv("PATH")
}

func canonical(name string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}

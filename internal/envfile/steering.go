package envfile

import (
	"os"
	"slices"
	"strings"
)

// Names that make dsh, or a program that a plugin starts, trust another
// certificate, read other configuration or run other code.
const (
	steeringPrefixes = `DSH_ XDG_ DYLD_ LD_ BASH_FUNC_ GIT_ SSH_ SSL_ OPENSSL_ NPM_CONFIG_ YARN_ PNPM_ COREPACK_ BUN_ DENO_
		NODE_ ESBUILD_ PIP_ UV_ CARGO_ RUSTC RUSTUP_ CGO_ DOTNET_ CORECLR_ LUA_ PERL5 GEM_ BUNDLE_`
	steeringNames = `PATH PATHEXT HOME USERPROFILE APPDATA LOCALAPPDATA SYSTEMROOT COMSPEC PSMODULEPATH TMPDIR TMP TEMP
		SHELL EDITOR VISUAL PAGER MANPAGER BROWSER LESSOPEN LESSCLOSE SUDO_ASKPASS GNUPGHOME NETRC CURL_HOME WGETRC
		ENV BASH_ENV SHELLOPTS BASHOPTS ZDOTDIR CDPATH IFS PS4 PROMPT_COMMAND
		REQUESTS_CA_BUNDLE CURL_CA_BUNDLE AWS_CA_BUNDLE SSLKEYLOGFILE
		AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE GOOGLE_APPLICATION_CREDENTIALS KUBECONFIG DOCKER_CONFIG
		HOSTALIASES LOCALDOMAIN RES_OPTIONS GCONV_PATH GLIBC_TUNABLES
		PYTHONSTARTUP PYTHONPATH PYTHONHOME PYTHONUSERBASE PYTHONWARNINGS PYTHONBREAKPOINT PERLLIB RUBYOPT RUBYLIB
		JAVA_HOME JAVA_TOOL_OPTIONS _JAVA_OPTIONS JDK_JAVA_OPTIONS CLASSPATH MAVEN_OPTS GRADLE_OPTS
		GODEBUG GOFLAGS GOENV GOROOT GOTOOLCHAIN CC CXX MAKEFLAGS MAKEFILES RUSTFLAGS`

	// NODE_ENV and its like are in most projects' files and choose nothing.
	harmlessNames = `NODE_ENV NODE_VERSION`
	// A name that ends in one of these is taken for an address.
	addressEndings = `URL URLS URI ENDPOINT HOST HOSTNAME PROXY _BASE SERVER GATEWAY DOMAIN ORIGIN ADDR ADDRESS`
	// A project's own data stores are addresses, but no model's key goes there.
	storePrefixes = `DB_ DATABASE_ POSTGRES MYSQL_ MONGO REDIS_`

	// What a user may expect dsh itself to obey.
	ourPrefixes = `DSH_ DEEPSEEK_`
	ourNames    = `HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR`
)

// steers reports whether a name, in any case, can choose where a request goes or what runs.
func steers(name string) bool {
	name = strings.ToUpper(name)
	if matches(name, harmlessNames, strings.EqualFold) || matches(name, storePrefixes, strings.HasPrefix) {
		return false
	}
	return matches(name, steeringNames, strings.EqualFold) ||
		matches(name, steeringPrefixes, strings.HasPrefix) ||
		matches(name, addressEndings, strings.HasSuffix)
}

// belongsToProject reports whether a name, such as APP_URL, is there for the
// project's own program, so that ignoring it surprises nobody.
func belongsToProject(name string) bool {
	name = strings.ToUpper(name)
	return !matches(name, ourPrefixes, strings.HasPrefix) && !matches(name, ourNames, strings.EqualFold)
}

func matches(name, words string, match func(name, word string) bool) bool {
	for word := range strings.FieldsSeq(words) {
		if match(name, word) {
			return true
		}
	}
	return false
}

// isWebAddress catches an endpoint under a name that does not give it away.
func isWebAddress(value string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(strings.TrimSpace(value)), ":")
	return found && slices.Contains([]string{"http", "https", "ws", "wss"}, scheme)
}

// dropUnsafe removes what a project may not set. It returns the names that
// would have had an effect, sorted.
func dropUnsafe(values map[string]string) (ignored []string) {
	for name, value := range values {
		if !steers(name) && !isWebAddress(value) {
			continue
		}
		delete(values, name)
		if os.Getenv(name) != value {
			ignored = append(ignored, name)
		}
	}
	slices.Sort(ignored)
	return ignored
}

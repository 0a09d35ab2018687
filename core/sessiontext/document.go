package sessiontext

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// FormatOf is the format that a file's name asks for.
func FormatOf(name string) Format {
	if ending := strings.ToLower(filepath.Ext(name)); ending == ".html" || ending == ".htm" {
		return HTML
	}
	return Markdown
}

// Save writes the document to a new file, which only its owner can read, as only they can the session.
func (d Document) Save(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(d.Content)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path) // the first error is the one to report
	}
	return err
}

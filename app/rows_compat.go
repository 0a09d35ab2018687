package app

import "github.com/dsh/dsh/plugins/script"

var compatRows = rows{plugins: script.Hosted}

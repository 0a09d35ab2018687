// Command dsh is an AI coding agent in which everything is a plugin.
package main

import "github.com/dsh/dsh/app"

func main() { app.Main() }

// Package resident keeps the program's own file from filling its resident set.
package resident

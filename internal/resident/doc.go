// Package resident finds the program's own file, and keeps it from filling its resident set.
package resident

package usage

import (
	"fmt"
	"strings"
)

// FormatTokens writes a count briefly: 950, 12.3k, 1.05M.
func FormatTokens(n int) string {
	switch {
	case n < 1000:
		return fmt.Sprint(n)
	case n < 999_950:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	}
	return fmt.Sprintf("%.2fM", float64(n)/1e6)
}

// FormatCost writes an amount so that a small one does not look like nothing. Nil is "unknown".
func FormatCost(dollars *float64) string {
	switch {
	case dollars == nil:
		return "unknown"
	case *dollars == 0 || *dollars >= 1:
		return fmt.Sprintf("$%.2f", *dollars)
	case *dollars < 0.0001:
		return "<$0.0001"
	}
	return fmt.Sprintf("$%.4f", *dollars)
}

// Line gives the totals on one line.
func (t Totals) Line() string {
	var line strings.Builder
	fmt.Fprintf(&line, "%d request", t.Requests)
	if t.Requests != 1 {
		line.WriteByte('s')
	}
	fmt.Fprintf(&line, ", %s in (%.0f%% cached), %s out, cost %s",
		FormatTokens(t.PromptTokens()), 100*t.CacheHitRate(), FormatTokens(t.OutputTokens), FormatCost(t.Cost))
	return line.String()
}

// Package limits brings the real binary each kind of input past its limit, under a memory cap.
package limits

package resident

import (
	"os"
	"regexp"
	"strconv"
	"testing"
)

func mappedKiB(t *testing.T) int {
	mappings, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Fatal(err)
	}
	total := 0
	for _, mapping := range regexp.MustCompile(`(?s) r-[-x]p .*?Rss:\s+(\d+)`).FindAllSubmatch(mappings, -1) {
		n, _ := strconv.Atoi(string(mapping[1]))
		total += n
	}
	return total
}

func TestReleaseUnmapsCodeAndTheProgramGoesOn(t *testing.T) {
	before := mappedKiB(t)
	Release()
	if after := mappedKiB(t); after >= before || len(programHeaders()) == 0 {
		t.Fatalf("%d KiB of code were mapped, and now %d, with %d headers", before, after, len(programHeaders()))
	}
}

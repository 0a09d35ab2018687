package profile

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
)

// The launcher creates a shipped profile in the background, while dsh plugin may be doing so too.
func TestCreatingAProfileTwiceAtOnce(t *testing.T) {
	home, bundles := t.TempDir(), []string{"one", "two"}
	for round := range 50 {
		p, err := Open(home, fmt.Sprint("p", round), Shipped{})
		if err != nil {
			t.Fatal(err)
		}
		var creators sync.WaitGroup
		for range 8 {
			creators.Go(func() {
				if err := p.Create(bundles); err != nil {
					t.Error(err)
				} else if listed, err := p.bundles(); !slices.Equal(listed, bundles) {
					t.Errorf("the new profile lists %q: %v", listed, err)
				}
			})
		}
		creators.Wait()
		if files, _ := os.ReadDir(p.Dir); len(files) != 3 {
			t.Fatalf("the profile holds %v", files)
		}
	}
}

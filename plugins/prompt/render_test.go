package prompt

import "testing"

func TestFill(t *testing.T) {
	variables := map[string]string{"a": "{{b}}", "b_2": "two"}
	for text, want := range map[string]string{
		"{{a}} {{b_2}}":            "{{b}} two",
		"{{{b_2}}}":                "{two}",
		"{{ a }} {{A}} {{2}} {{}}": "{{ a }} {{A}} {{2}} {{}}",
		"{{a {{b_2}} {{a":          "{{a two {{a",
	} {
		if got, err := fill(text, variables); got != want || err != nil {
			t.Errorf("fill(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
	if got, err := fill("{{c}}", variables); err == nil {
		t.Errorf("an unknown variable gave %q", got)
	}
}

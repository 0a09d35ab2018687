package yamlfile

import "go.yaml.in/yaml/v4"

// extent is how large a node is with its aliases expanded.
type extent struct{ size, height int }

// nodeCost makes empty nodes count towards MaxExpanded too.
const nodeCost = 4

// checker enforces the package's guarantees in one pass, without expanding aliases.
type checker struct {
	file    string
	anchors map[*yaml.Node]extent
}

func (c *checker) check(n *yaml.Node, depth int) (extent, error) {
	total := extent{size: nodeCost + len(n.Value)}
	if n.Kind == yaml.AliasNode {
		var complete bool
		if total, complete = c.anchors[n.Alias]; !complete {
			return total, Errorf(c.file, n, "the alias *%s is inside its own anchor", n.Value)
		}
	}
	if depth+total.height > MaxDepth {
		return total, Errorf(c.file, n, "values are nested more than %d deep", MaxDepth)
	}
	for _, child := range n.Content {
		part, err := c.check(child, depth+1)
		if err != nil {
			return total, err
		}
		total = extent{total.size + part.size, max(total.height, part.height+1)}
		if total.size > MaxExpanded {
			return total, Errorf(c.file, child, "aliases expand to more than %d MiB", MaxExpanded>>20)
		}
	}
	if n.Anchor != "" {
		if c.anchors == nil {
			c.anchors = map[*yaml.Node]extent{}
		}
		c.anchors[n] = total
	}
	if n.Kind == yaml.MappingNode {
		return total, c.checkKeys(n)
	}
	return total, nil
}

func (c *checker) checkKeys(mapping *yaml.Node) error {
	lines := map[string]int{}
	for i := 0; i < len(mapping.Content); i += 2 {
		at := mapping.Content[i]
		key := Value(at)
		if key.Kind != yaml.ScalarNode {
			return Errorf(c.file, at, "a key must be plain text; quote a value that begins with { or [")
		}
		if first, seen := lines[key.Value]; seen {
			return Errorf(c.file, at, "the key %q is already set on line %d", key.Value, first)
		}
		lines[key.Value] = at.Line
	}
	return nil
}

package schema

// ForEditors is the schema of a config as people write it. Every key has a
// default and may be blank, any value may be a !!js expression, which editors
// take for a string, and a key that the type lacks is refused.
func (s *Schema) ForEditors() map[string]any {
	described := map[string]any{}
	if s.kind == "string" {
		described["type"] = []string{"string", "null"}
	} else if s.kind != "" {
		described["type"] = []string{s.kind, "string", "null"}
	}
	if s.description != "" {
		described["description"] = s.description
	}
	if s.enum != nil {
		described["examples"] = s.enum
	}
	if s.items != nil {
		described["items"] = s.items.ForEditors()
	}
	if s.values != nil {
		described["additionalProperties"] = s.values.ForEditors()
	}
	if s.properties != nil {
		properties := map[string]any{}
		for _, p := range s.properties {
			properties[p.name] = p.ForEditors()
		}
		described["properties"], described["additionalProperties"] = properties, false
	}
	return described
}

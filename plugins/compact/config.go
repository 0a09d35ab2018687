package compact

import (
	"cmp"
	"errors"
	"fmt"
)

// Config is the config of the row compaction-basic.
type Config struct {
	Auto bool `json:"auto"`
	Policy
	ModelPolicies []ModelPolicy `json:"modelPolicies,omitzero"`
}

// PresetKeys lists what a preset may set: all but auto.
func (Config) PresetKeys() []string {
	return []string{
		"thresholdRatio", "retainRatio", "retainTokens", "summarizationProvider", "summarizationModel",
		"maxTokens", "compactionRetries", "maxOverflowRetries", "modelPolicies",
	}
}

// Policy says when and how to compact. What is absent comes from the row, and then from the defaults.
type Policy struct {
	ThresholdRatio        *float64 `json:"thresholdRatio,omitzero"`
	RetainRatio           *float64 `json:"retainRatio,omitzero"`
	RetainTokens          *int     `json:"retainTokens,omitzero"`
	SummarizationProvider *string  `json:"summarizationProvider,omitzero"`
	SummarizationModel    *string  `json:"summarizationModel,omitzero"`
	MaxTokens             *int     `json:"maxTokens,omitzero"`
	CompactionRetries     *int     `json:"compactionRetries,omitzero"`
	MaxOverflowRetries    *int     `json:"maxOverflowRetries,omitzero"`
}

// ModelPolicy is the policy of one model.
type ModelPolicy struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	Policy
}

// rules is a policy with nothing absent.
type rules struct {
	threshold, retainRatio              float64
	retainTokens                        *int
	provider, model                     string
	maxTokens, retries, overflowRetries int
}

func (c *Config) rulesFor(provider, model string) rules {
	own := &c.Policy
	for i, listed := range c.ModelPolicies {
		if listed.Provider == provider && listed.Model == model {
			own = &c.ModelPolicies[i].Policy
		}
	}
	r := rules{
		threshold:       pick(0.8, own.ThresholdRatio, c.ThresholdRatio),
		retainRatio:     pick(0.16, own.RetainRatio, c.RetainRatio),
		provider:        pick("", own.SummarizationProvider, c.SummarizationProvider),
		model:           pick("", own.SummarizationModel, c.SummarizationModel),
		maxTokens:       pick(8192, own.MaxTokens, c.MaxTokens),
		retries:         pick(1, own.CompactionRetries, c.CompactionRetries),
		overflowRetries: pick(1, own.MaxOverflowRetries, c.MaxOverflowRetries),
	}
	if own.RetainRatio == nil {
		r.retainTokens = cmp.Or(own.RetainTokens, c.RetainTokens)
	}
	return r
}

func pick[T any](standard T, own, row *T) T {
	if given := cmp.Or(own, row); given != nil {
		return *given
	}
	return standard
}

// Validate checks the row's policy and each model's.
func (c *Config) Validate() error {
	if err := c.check(c.rulesFor("", "")); err != nil {
		return err
	}
	for i, listed := range c.ModelPolicies {
		err := listed.check(c.rulesFor(listed.Provider, listed.Model))
		if listed.Provider == "" || listed.Model == "" {
			err = errors.New("it needs a provider and a model")
		}
		if err != nil {
			return fmt.Errorf("modelPolicies[%d]: %w", i, err)
		}
	}
	return nil
}

func (p *Policy) check(r rules) error {
	switch {
	case r.threshold <= 0 || r.threshold > 1:
		return errors.New("thresholdRatio must be above 0 and at most 1")
	case p.RetainRatio != nil && p.RetainTokens != nil:
		return errors.New("give retainRatio or retainTokens, not both")
	case p.RetainRatio != nil && (r.retainRatio < 0 || r.retainRatio >= r.threshold):
		return errors.New("retainRatio must be at least 0 and below thresholdRatio")
	case (r.provider == "") != (r.model == ""):
		return errors.New("give both summarizationProvider and summarizationModel, or neither")
	case r.maxTokens < 1 || min(r.retries, r.overflowRetries, pick(0, r.retainTokens, nil)) < 0:
		return errors.New("maxTokens must be positive; retainTokens, compactionRetries and maxOverflowRetries cannot be negative")
	}
	return nil
}

// limit is the size at which to compact. Providers count the room for the
// reply against the window, so that is left free. An output limit of over half
// of it was meant for another window, and is lowered if the provider objects.
func (r rules) limit(window, reply int) int {
	if reply > window/2 {
		reply = 0
	}
	return min(int(r.threshold*float64(window)), window-reply)
}

// retained is how much of the newest history stays word for word.
func (r rules) retained(window int) int {
	return pick(int(r.retainRatio*float64(window)), r.retainTokens, nil)
}

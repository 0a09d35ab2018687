package providers

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/kernel"
)

// DeepSeekAdapter implements [llm.Setup].
func (*setup) DeepSeekAdapter(c *kernel.Context, given jsontext.Value) (llm.Adapter, error) {
	config, err := kernel.DecodeConfig(DeepSeek.Defaults.(DeepSeekConfig), given)
	if err != nil {
		return nil, err
	}
	return &deepSeek{c: c, config: func() *DeepSeekConfig { return &config }}, nil
}

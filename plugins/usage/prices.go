package usage

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/core/usage"
	"github.com/dsh/dsh/kernel"
)

// Config is the row's config, and the settings namespace usage.
type Config struct {
	// Prices has keys of the forms provider/model, model and provider/*.
	Prices map[string]Rates `json:"prices,omitzero"`
}

// Rates is a price as a user writes it, in which a forgotten rate must not pass for zero.
type Rates struct {
	Input      *float64 `json:"input,omitzero"`
	Output     *float64 `json:"output,omitzero"`
	CacheRead  *float64 `json:"cacheRead,omitzero"`
	CacheWrite *float64 `json:"cacheWrite,omitzero"`
}

// Validate refuses an incomplete or negative price.
func (c *Config) Validate() error {
	for _, name := range slices.Sorted(maps.Keys(c.Prices)) {
		if r := c.Prices[name]; r.Input == nil || r.Output == nil || !valid(r.price()) {
			return &settings.KeyError{
				Path: []string{"prices", name},
				Err:  fmt.Errorf("the price of %s needs input and output, in dollars for a million tokens and not below 0", name),
			}
		}
	}
	return nil
}

func (r Rates) price() *usage.Price {
	return &usage.Price{Input: *r.Input, Output: *r.Output, CacheRead: r.CacheRead, CacheWrite: r.CacheWrite}
}

func cacheRates(p *usage.Price) (read, write float64) {
	return *cmp.Or(p.CacheRead, &p.Input), *cmp.Or(p.CacheWrite, &p.Input)
}

func valid(p *usage.Price) bool {
	read, write := cacheRates(p)
	return min(p.Input, p.Output, read, write) >= 0
}

func cost(p *usage.Price, u llm.Usage) float64 {
	read, write := cacheRates(p)
	return (p.Input*float64(u.InputTokens) + p.Output*float64(u.OutputTokens) +
		read*float64(u.CacheReadTokens) + write*float64(u.CacheWriteTokens)) / 1e6
}

type priceSource = func(provider, model string, at int64) *usage.Price

func (l *ledger) RegisterPrices(c *kernel.Context, source priceSource) (kernel.Dispose, error) {
	if source == nil {
		return nil, errors.New("a source of prices is a function")
	}
	return l.sources.Add(c, "", source)
}

func (l *ledger) Price(provider, model string, at int64) *usage.Price {
	table := l.config().Prices
	for _, name := range [...]string{provider + "/" + model, model, provider + "/*"} {
		if rates, ok := table[name]; ok {
			return rates.price()
		}
	}
	price := deepSeekPrice(provider, model, time.UnixMilli(at))
	for _, source := range l.sources.List(nil) {
		if price == nil {
			// A source that fails knows no price.
			_ = source.Owner.Call(func() error {
				if offered := source.Value(provider, model, at); offered != nil && valid(offered) {
					price = offered
				}
				return nil
			})
		}
	}
	return price
}

// deepSeekPrice follows https://api-docs.deepseek.com/quick_start/pricing. Chinese public
// holidays are off-peak too; we don't know their dates, and so err on the high side.
func deepSeekPrice(provider, model string, at time.Time) *usage.Price {
	if provider != "deepseek-official" {
		return nil
	}
	at, share := at.UTC(), 0.5
	weekday := at.Weekday() != time.Saturday && at.Weekday() != time.Sunday
	if hour := at.Hour(); weekday && (hour >= 1 && hour < 4 || hour >= 6 && hour < 10) {
		share = 1
	}
	switch model {
	case "deepseek-flash", "deepseek-v4-flash", "deepseek-v4-flash-vision-exp":
		return &usage.Price{Input: 0.3 * share, Output: 1.2 * share, CacheRead: new(0.006 * share)}
	case "deepseek-v4-pro":
		return &usage.Price{Input: 1.32 * share, Output: 3.96 * share, CacheRead: new(0.044 * share)}
	}
	return nil
}

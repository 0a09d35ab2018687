package app

import (
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/jobs"
)

var jobsRows = rows{
	plugins: []*kernel.Plugin{jobs.Registry, jobs.Tools},
}

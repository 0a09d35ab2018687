package headless

import "os"

// inPipeline has no way to tell on Windows.
func inPipeline(*os.File) bool { return false }

//go:build !explore

package sys

// SpunInVain reports whether any spin has failed since the last call.
func SpunInVain() (failed bool) {
	for i := range habits {
		failed = failed || habits[i].failures.Get() > 0
		habits[i].failures.Set(0)
	}
	return failed
}

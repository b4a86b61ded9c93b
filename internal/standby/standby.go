// Package standby marks the waits that are meant to be long, such as that of a
// standby for the process that is active. They show in dumps, but are no stalls.
package standby

import "context"

type key struct{}

// Context returns a context whose waits for locks are never reported as stalls.
func Context(ctx context.Context) context.Context { return context.WithValue(ctx, key{}, true) }

// Is reports whether ctx, which may be nil, derives from a result of [Context].
func Is(ctx context.Context) bool { return ctx != nil && ctx.Value(key{}) != nil }

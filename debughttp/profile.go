package debughttp

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/profile"
)

const maxSeconds = 24 * 60 * 60

// serveProfile serves the whole profile. If seconds is given, it waits that long and serves
// only what was added meanwhile.
func serveProfile(w http.ResponseWriter, r *http.Request, seconds string) {
	w.Header().Set("X-Go-Pprof", "1") // This makes go tool pprof show an error's text.
	var from profile.Checkpoint
	if seconds != "" {
		n, err := strconv.Atoi(seconds)
		if err != nil || n < 1 || n > maxSeconds {
			http.Error(w, fmt.Sprintf("seconds must be a whole number from 1 to %d", maxSeconds), http.StatusBadRequest)
			return
		}
		if !profile.On() {
			http.Error(w, "the lock profile is off; set SYNCHRONIZED=profile=1, or Diagnostics.Profile", http.StatusConflict)
			return
		}
		window := time.Duration(n) * time.Second
		if server, ok := r.Context().Value(http.ServerContextKey).(*http.Server); ok && server.WriteTimeout > 0 {
			// A writer that can't move its deadline keeps the one that it has.
			_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(window + server.WriteTimeout))
		}
		from = profile.Now()
		select {
		case <-time.After(window):
		case <-r.Context().Done():
			http.Error(w, "the request ended before its seconds had passed", http.StatusRequestTimeout)
			return
		}
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", `attachment; filename="locks.pprof"`)
	_ = from.WriteSince(w)
}

// Package debughttp serves a page that shows which of the process's locks are
// contended, who holds them and who waits. Importing it registers nothing: mount [Handler] yourself.
package debughttp

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"html/template"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/waits"
)

//go:embed page.html
var pageText string

var page = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{"count": report.Count, "round": report.Round}).Parse(pageText))
})

// Handler returns a handler that serves one self-contained page at any path: the most
// contended locks and keys, each class's counters, and the locks that
// [github.com/go-synchronized/synchronized.Dump] lists, with the graph of their waits.
// Long lists are cut, with a count of the rest. It takes these parameters:
//
//	format=json     the same as JSON, as for a request that accepts application/json
//	format=profile  what [github.com/go-synchronized/synchronized.WriteProfile] writes
//	seconds=30      the profile of the next so many seconds alone, up to a day
//	stacks=1        add each goroutine's state and stack; the default only for JSON
//
// A request stops the world once if it asks for stacks, and otherwise not at all. The
// page shows file names, and the keys of a class with ShowKeys, so mount it where you
// would mount net/http/pprof, not in public. Its graph has at most 60 locks.
//
// # The JSON
//
// The fields check, profile and stacks say what was on. Locks with no class are the class
// "default". A wait_times has a count for each of wait_time_bounds_ns, and one for longer
// waits. Each list is {"items": [...], "omitted": n}, with at most this many items, which
// have these fields:
//
//	hot       20   name, queued, oldest_wait_ns, holder, held_ns; and with Profile on, for
//	               the last minute or two, waits, time_waited_ns, gave_up, wait_times
//	cycles    20   certain, steps
//	steps     100  name, holds, wants
//	locks     200  name, holders, entering, waiting
//	holders   10   name, goroutines (100), state, stack, wants, waited_ns, reading,
//	               held_at, held_ns; entering and waiting are the same
//	stack     20   function, file, line; held_at is the same
//	classes   200  name, waits, time_waited_ns, gave_up, queued, wait_times, inflations,
//	               revocations, bulk_rebiases, bulk_revocations
//
// The lists hot and classes begin with the longest waited for, and locks with those that
// are on cycles and the most wanted.
func Handler() http.Handler { return http.HandlerFunc(serve) }

func serve(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "this page is read-only; use GET", http.StatusMethodNotAllowed)
		return
	}
	parameter := func(name string) string { return strings.ToLower(strings.TrimSpace(r.URL.Query().Get(name))) }
	format, seconds := parameter("format"), parameter("seconds")
	if seconds != "" {
		format = cmp.Or(format, "profile")
	}
	if seconds != "" && format != "profile" {
		http.Error(w, "seconds applies only to format=profile", http.StatusBadRequest)
		return
	}
	if format == "" && strings.Contains(strings.ToLower(r.Header.Get("Accept")), "application/json") {
		format = "json"
	}
	stacks, err := strconv.ParseBool(cmp.Or(parameter("stacks"), strconv.FormatBool(format == "json")))
	if err != nil {
		http.Error(w, "unknown value for stacks; use stacks=0 or stacks=1", http.StatusBadRequest)
		return
	}
	survey := waits.Glance
	if stacks {
		survey = waits.Survey
	}
	h := w.Header()
	h.Set("Cache-Control", "no-store")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'")

	// An error in writing means that the client has gone.
	switch format {
	case "", "html":
		scene := survey()
		h.Set("Content-Type", "text/html; charset=utf-8")
		_ = page().Execute(w, struct {
			dump
			Graph *graph
		}{newDump(scene, stacks), draw(scene)})
	case "json":
		h.Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(newDump(survey(), stacks))
	case "profile":
		serveProfile(w, r, seconds)
	default:
		http.Error(w, "unknown format; use format=html, format=json or format=profile", http.StatusBadRequest)
	}
}

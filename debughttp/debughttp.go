// Package debughttp serves a page that shows who holds and who waits for the
// process's locks. Importing it registers nothing: mount [Handler] yourself.
package debughttp

import (
	_ "embed"
	"encoding/json"
	"html/template"
	"net/http"
	"strings"
	"sync"

	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/waits"
	"github.com/go-synchronized/synchronized/internal/lock"
)

//go:embed page.html
var pageText string

var page = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{"count": report.Count, "round": report.Round}).Parse(pageText))
})

// Handler returns a handler that serves one self-contained page at any path:
// the locks that [github.com/go-synchronized/synchronized.Dump] lists, the graph of
// their waits, and each class's counters. With ?format=json, or a request that
// accepts application/json, it serves the same as JSON. Long lists are cut, with
// a count of the rest.
//
// The page shows keys, file names and stacks, and each request stops the world
// once. Mount it where you would mount net/http/pprof, not in public.
func Handler() http.Handler { return http.HandlerFunc(serve) }

func serve(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "this page is read-only; use GET", http.StatusMethodNotAllowed)
		return
	}
	format := strings.ToLower(strings.TrimSpace(r.URL.Query().Get("format")))
	if format != "" && format != "html" && format != "json" {
		http.Error(w, "unknown format; use format=html or format=json", http.StatusBadRequest)
		return
	}
	h := w.Header()
	h.Set("Cache-Control", "no-store")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'")

	// An error from here on means that the client has gone.
	scene := waits.Survey()
	d := newDump(scene, lock.Classes())
	if format == "json" || format == "" && strings.Contains(strings.ToLower(r.Header.Get("Accept")), "application/json") {
		h.Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(d)
		return
	}
	h.Set("Content-Type", "text/html; charset=utf-8")
	_ = page().Execute(w, struct {
		dump
		Graph *graph
	}{d, draw(scene)})
}

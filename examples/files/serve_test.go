package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

func ask(h http.Handler, method, target, body string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(method, target, strings.NewReader(body)))
	return w
}

func TestServing(t *testing.T) {
	h := newServer(0)
	locktest.Equal(t, "a missing file", ask(h, "GET", "/files/a/b", "").Code, http.StatusNotFound)
	locktest.Equal(t, "an upload", ask(h, "PUT", "/files/a/b", "meow").Code, http.StatusOK)
	locktest.Equal(t, "too long a one", ask(h, "PUT", "/files/a/b", strings.Repeat("x", maxFile+1)).Code, http.StatusBadRequest)
	locktest.Equal(t, "one over a directory", ask(h, "PUT", "/files/a", "").Code, http.StatusBadRequest)
	locktest.Equal(t, "the file", ask(h, "GET", "/files/a/b", "").Body.String(), "meow")
}

func TestTheReportNamesThePlantedLine(t *testing.T) {
	t.Cleanup(synchronized.SetDiagnostics(synchronized.Diagnostics{Stalls: true, StallAfter: deadline * 3 / 2}))
	reports := make(chan synchronized.Report, 1)
	t.Cleanup(synchronized.OnReport(func(r synchronized.Report) { reports <- r }))
	h := newServer(time.Hour)
	go ask(h, "PUT", "/files/cat.png", "meow") // It outlasts the test.
	locktest.Until(t, "there is a report", func() bool {
		return ask(h, "GET", "/files/cat.png", "").Code == http.StatusServiceUnavailable && len(reports) > 0
	})
	at := (<-reports).Parties[0].Stack[0]
	source, err := os.ReadFile("serve.go")
	locktest.Is(t, err, nil)
	if line := strings.Split(string(source), "\n")[at.Line-1]; !strings.Contains(line, "The fault") {
		t.Errorf("the holder is said to be at %s:%d", at.File, at.Line)
	}
}
